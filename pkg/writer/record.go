package writer

import (
	"cmp"
	"slices"

	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/resource"
)

// This file has all that the writer knows of the record: each call carries it as it will stand after that call, so that a tag and
// its record land together. The record is not an item, so it is never sent alone.
//
// The record may also be what AWS refuses. So an item that is refused alone, beside the record, is parked. It is sent again without
// the record once its class has been accepted. If no call of the class is accepted, one of its parked items is.

// isRecorded reports whether the Write's calls carry the record. To an undo, it is one more tag.
func (w *Write) isRecorded() bool { return !w.Undo && w.Tags.Has(resource.RecordKey) }

// keys returns the keys that are the Write's items, in the order in which they are sent.
func (w *Write) keys() []string {
	keys := slices.DeleteFunc(resource.ClusterTagsFirst(w.Tags.Keys()), func(key string) bool { return key == resource.RecordKey })
	if w.Undo && w.Tags.Has(resource.RecordKey) {
		keys = append(keys, resource.RecordKey)
	}
	return keys
}

func (it *item) carriesRecord() bool {
	return it.isRecorded() && it.parked == nil && !it.class.withoutRecord
}

// record returns the record that goes with an entry, or "".
func (e entry) record() string {
	p := e.resource()
	if !e[0].carriesRecord() {
		return ""
	}
	planned := p.Tags[resource.RecordKey]
	if len(e) == len(p.Tags)-1 {
		return planned
	}
	written := resource.Tags{}
	for key, value := range p.written.Tags {
		if key != resource.RecordKey {
			written[key] = value
		}
	}
	for _, it := range e {
		written[it.key] = it.value
	}
	record := p.Current.RecordAfter(written, planned)
	if record == resource.EmptyRecord && p.presentRecord() == nil {
		return ""
	}
	return record
}

// presentRecord returns the record that the resource has, as far as is known, or nil.
func (p *pending) presentRecord() *string {
	if value, has := p.Current[resource.RecordKey]; has || p.sentRecord != "" {
		return new(cmp.Or(p.sentRecord, value))
	}
	return nil
}

// change returns what a call with a record, or with "", changes on an entry's resource.
func (e entry) change(record string) report.Change {
	p := e.resource()
	if record == p.Tags[resource.RecordKey] && len(e) == len(p.Tags)-1 && p.sentRecord == "" && p.isRecorded() {
		return p.Change
	}
	c := only(p.Change, e.keys())
	if record != "" {
		c.Tags = c.Tags.With(resource.RecordKey, record)
		if previous := p.presentRecord(); previous != nil {
			c.Previous = c.Previous.With(resource.RecordKey, *previous)
		}
	}
	return c
}

// keepEqualRecords gives the call the record of its first resource, and leaves out the resources for which a new read calls for another.
func (c *call) keepEqualRecords() {
	c.record = c.entries[0].record()
	c.entries = slices.DeleteFunc(c.entries, func(e entry) bool { return e.record() != c.record })
}

// refuseAlone takes the refusal of a call that had no other item.
func (it *item) refuseAlone(c *call) {
	switch {
	case it.parked != nil:
		it.class.triedWithoutRecord = true
	case c.record != "" && !it.written.Tags.Has(resource.RecordKey):
		it.parked = &c.answer.Problem
		return
	}
	it.refuse(&c.answer.Problem)
}

// noteAccepted takes in that an item's call was accepted. It is called before the class is.
func (s *search) noteAccepted(it *item) {
	if it.parked != nil && !it.class.accepted {
		it.class.withoutRecord, s.classes.recordIsRefused = true, true
	}
	if it.isRecorded() && !it.carriesRecord() {
		it.unrecorded = true
	}
}

// lastTry returns the parked item that is tried without the record before its class is set aside, or nil. If the record is
// known to be refused elsewhere, each is tried in turn, as the first may be denied for another reason too.
func (s *search) lastTry(c *class) *item {
	if c.triedWithoutRecord && !s.classes.recordIsRefused {
		return nil
	}
	parked := slices.DeleteFunc(slices.Clone(c.members), func(it *item) bool { return it.closed || it.parked == nil })
	if len(parked) == 0 {
		return nil
	}
	return parked[len(parked)/2]
}

// recordRefused is the one finding of a run that goes on without records.
var recordRefused = resource.Problem{Code: resource.Unrecorded, Message: "AWS refuses the tag " + resource.RecordKey +
	`, so tags were written without it, and will never be corrected; allow that key (deploying this release's templates does), or set "record: false"`}
