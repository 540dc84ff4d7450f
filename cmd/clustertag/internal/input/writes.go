package input

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/clustertag/clustertag/internal/awsid"
	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/tags"
)

type write struct {
	report.Change
	at time.Time // zero in a report
}

// Writes returns the changes that JSON reports and the function's log lines say
// were written, the oldest first.
func (r Reader) Writes(ctx context.Context, paths []string) []report.Change {
	var all []write
	r.each(ctx, paths, []string{".json", ".jsonl", ".ndjson", ".gz", ".log", ".txt"}, func(src source) {
		var f writeFile
		failed := false
		s := scanner{name: src.name, prefixed: true, field: writeField, visit: f.visit, fail: func(err error) {
			failed, f.pending = true, nil // a report that breaks off has not shown its version
			r.Fail(err)
		}}
		s.scan(src.text)
		if !f.recognized && !failed {
			r.Fail(fmt.Errorf("%s: neither a JSON report (--output json) nor the function's log lines", src.name))
		}
		all = append(all, f.writes...)
	})
	slices.SortStableFunc(all, func(a, b write) int { return a.at.Compare(b.at) })
	changes := make([]report.Change, len(all))
	for i, w := range all {
		changes[i] = w.Change
	}
	return changes
}

func writeField(name string) treatment {
	if name == "changes" || name == "findings" || name == "events" {
		return streamed
	}
	return plain
}

type writeFile struct {
	writes     []write
	pending    []json.RawMessage // the changes of the report that is being read
	recognized bool
}

// line has the fields by which a report, a log line and CloudWatch's wrapping
// of one are told apart.
type line struct {
	Version   json.RawMessage `json:"version"`
	Applied   *bool           `json:"applied"`
	Level     string          `json:"level"`
	Message   string          `json:"message"`
	Timestamp json.RawMessage `json:"timestamp"`
}

func (f *writeFile) visit(rec record) error {
	switch rec.list {
	case "changes":
		f.pending = append(f.pending, slices.Clone(rec.data))
		return nil
	case "findings":
		return nil
	}
	var l line
	if json.Unmarshal(rec.data, &l) != nil && json.Unmarshal(rec.data, &l.Message) != nil {
		return nil // some other line of the log
	}
	f.recognized = f.recognized || l.Applied != nil || l.Level != "" || rec.wrapper
	switch {
	case l.Applied != nil:
		changes := f.pending
		f.pending = nil
		return f.add(l, changes)
	case l.Message == "tagged":
		return f.add(l, []json.RawMessage{rec.data})
	case l.Level == "" && strings.HasPrefix(strings.TrimSpace(l.Message), "{"):
		if !json.Valid([]byte(l.Message)) {
			return errors.New("the message is not valid JSON")
		}
		return f.visit(record{data: []byte(l.Message)})
	}
	return nil
}

func (f *writeFile) add(l line, changes []json.RawMessage) error {
	if string(l.Version) != fmt.Sprint(report.Version) {
		return fmt.Errorf("unknown version %.20q; this clustertag reads version %d", l.Version, report.Version)
	}
	var errs []error
	for i, data := range changes {
		var w write
		_ = json.Unmarshal(l.Timestamp, &w.at) // without a time, the order of the file counts
		err := json.Unmarshal(data, &w.Change)
		if err == nil && slices.Contains([]report.Status{report.Planned, report.Denied, report.Failed}, w.Status) {
			continue
		}
		if err == nil {
			err = check(w.Change)
		}
		switch {
		case err == nil:
			f.writes = append(f.writes, w)
		case w.Undo:
			return err
		case l.Applied != nil:
			errs = append(errs, fmt.Errorf("change %d: %w", i+1, err))
		default:
			return err
		}
	}
	return errors.Join(errs...)
}

func check(c report.Change) error {
	valid := map[plan.Type]func(string) bool{
		plan.TypeInstance: awsid.Instance, plan.TypeVolume: awsid.Volume, plan.TypeFleet: awsid.Fleet,
		plan.TypeGroup: func(name string) bool { return name != "" },
	}[c.Type]
	switch {
	case c.Status != report.Written:
		return fmt.Errorf("unknown status %.20q", c.Status)
	case c.Undo:
		return errors.New(`this is the report of an undo; to tag again, run "clustertag sweep"`)
	case !awsid.Account(c.Account) || !awsid.Region(c.Region):
		return fmt.Errorf("%.20q and %.30q are not an account and a region", c.Account, c.Region)
	case valid == nil || !valid(c.Resource):
		return fmt.Errorf("%.60q is not the id of a resource of the type %.20q", c.Resource, c.Type)
	}
	for key := range c.Tags {
		// Controllers act on reserved keys, and clustertag writes and replaces none but its own.
		if tags.Validate(key, c.Previous[key]) != nil || tags.Reserved(key) && (!tags.IsClusterTag(key) || c.Previous.Has(key)) {
			return fmt.Errorf("clustertag cannot have made this change to %.130q", key)
		}
	}
	return nil
}
