package writer

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unique"

	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/resource"
)

// This file says how each write ended.

// Result is how a write ended.
type Result struct {
	*Write                      // of the latest read
	Changes  []report.Change    // its tags, split by their status
	Refusals []resource.Problem // the distinct reasons for those that were not written
	Warning  *resource.Problem  // a finding about the whole account and region
	// Calls counts the calls that the resource was in. RefusedCalls counts those that would be refused again.
	Calls, RefusedCalls int
}

// Preview returns the results of writes that are not made.
func Preview(writes []*Write) []Result {
	results := make([]Result, len(writes))
	for i, w := range writes {
		results[i].Write = w
		if len(w.Tags) > 0 {
			results[i].Changes = []report.Change{w.Change}
			results[i].Changes[0].Status = report.Planned
		}
	}
	return results
}

func resultsOf(all []*pending) []Result {
	adviseOnDeniedLabels(all)
	admitUntried(all)
	results := make([]Result, len(all))
	for i, p := range all {
		results[i] = p.result()
	}
	return results
}

func (p *pending) result() Result {
	r := Result{Write: p.Write, Calls: p.calls, RefusedCalls: p.refusedCalls}
	var denied, failed, unconfirmed []string
	var untried bool
	for _, key := range slices.Compact(slices.Sorted(slices.Values(append(p.keys(), p.unconfirmed.Tags.Keys()...)))) {
		problem := cmp.Or(p.refusals[key], p.Unread)
		switch {
		case p.written.Tags.Has(key), key == resource.RecordKey && !p.Undo:
			continue
		case p.unconfirmed.Tags.Has(key):
			unconfirmed = append(unconfirmed, key)
		case problem.Untried || problem.Code == resource.Denied || problem.Code == resource.TagPolicy:
			denied, untried = append(denied, key), untried || problem.Untried
		default:
			failed = append(failed, key)
		}
		if problem != nil && !slices.ContainsFunc(r.Refusals, func(have resource.Problem) bool { return have.Message == problem.Message }) {
			r.Refusals = append(r.Refusals, *problem)
		}
	}
	if len(unconfirmed) > 0 && !p.Undo && p.unconfirmed.Tags.Has(resource.RecordKey) {
		unconfirmed = append(unconfirmed, resource.RecordKey)
	}
	add := func(c report.Change, status report.Status, untried, unconfirmed bool) {
		if len(c.Tags) > 0 {
			c.Status, c.Untried, c.Unconfirmed = status, untried, unconfirmed
			r.Changes = append(r.Changes, c)
		}
	}
	add(p.written, report.Written, false, false)
	add(only(p.Change, denied), report.Denied, untried, false)
	add(only(p.Change, failed), report.Failed, false, false)
	add(only(p.unconfirmed, unconfirmed), report.Failed, false, true)
	return r
}

// only returns a change with some of its keys.
func only(c report.Change, keys []string) report.Change {
	if len(keys) == len(c.Tags) {
		return c
	}
	part := c
	part.Tags, part.Previous, part.Propagate = nil, nil, nil
	return withKeys(part, c, keys)
}

// joined returns one change for two changes to a resource. The other fields come from the first that has tags.
func joined(first, second report.Change) report.Change {
	if len(first.Tags) == 0 {
		return second
	}
	first.Tags, first.Previous, first.Propagate = maps.Clone(first.Tags), maps.Clone(first.Previous), slices.Clone(first.Propagate)
	return withKeys(first, second, second.Tags.Keys())
}

func withKeys(c, from report.Change, keys []string) report.Change {
	for _, key := range keys {
		if previous, replaced := from.Previous[key]; replaced && !c.Tags.Has(key) { // the record is in several calls
			c.Previous = c.Previous.With(key, previous)
		}
		c.Tags = c.Tags.With(key, from.Tags[key])
		if slices.Contains(from.Propagate, key) && !slices.Contains(c.Propagate, key) {
			c.Propagate = append(c.Propagate, key)
		}
	}
	slices.Sort(c.Propagate)
	return c
}

// deniedKeys returns the keys that a permission to write is missing for, sorted. An undo has none, as it does not use the function's role.
func (p *pending) deniedKeys() (keys []string) {
	for key, problem := range p.refusals {
		if problem.Code == resource.Denied && !p.Undo {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

// adviseOnDeniedLabels points to the role's list of keys where that may be the cause of a denial. It is not the
// cause on a resource that was denied a cluster tag too, nor anywhere if that happened and the action never got through.
func adviseOnDeniedLabels(all []*pending) {
	deniedAClusterTag, gotThrough := map[string]bool{}, map[string]bool{}
	for _, p := range all {
		action := p.kind.TagAction
		deniedAClusterTag[action] = deniedAClusterTag[action] || slices.ContainsFunc(p.deniedKeys(), resource.IsClusterTag)
		gotThrough[action] = gotThrough[action] || p.calls > p.refusedCalls
	}
	for _, p := range all {
		keys, action := p.deniedKeys(), p.kind.TagAction
		if p.kind.LabelsOnly || slices.ContainsFunc(keys, resource.IsClusterTag) || deniedAClusterTag[action] && !gotThrough[action] {
			continue
		}
		for _, key := range keys {
			p.extendRefusal(key, "; if it is granted, add the labels "+strings.Join(keys, ", ")+" to the template parameter ExtraTagKeys")
		}
	}
}

// admitUntried says where resources were set aside. Tags with one cause get one message,
// whether or not they were tried, so that they make one warning.
func admitUntried(all []*pending) {
	hasUntried := map[string]bool{}
	for _, p := range all {
		for _, problem := range p.refusals {
			hasUntried[problem.Message] = hasUntried[problem.Message] || problem.Untried
		}
	}
	note := fmt.Sprintf(" (where %d similar resources were refused and none was accepted, the rest were not tried; --exhaustive tries each)", samples)
	for _, p := range all {
		for key, problem := range p.refusals {
			if hasUntried[problem.Message] {
				p.extendRefusal(key, note)
			}
		}
	}
}

// extendRefusal adds to the message of a key's refusal, which other resources share.
func (p *pending) extendRefusal(key, text string) {
	extended := *p.refusals[key]
	extended.Message = unique.Make(extended.Message + text).Value()
	p.refusals[key] = &extended
}
