package handler

import (
	"cmp"
	"encoding/json"
	"io"
	"slices"
	"time"

	"github.com/aws/aws-lambda-go/lambdacontext"

	"github.com/clustertag/clustertag/pkg/event"
	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/tagger"
)

// metrics is one invocation in CloudWatch's embedded metric format. Each set of
// dimensions is billed, so the function's name is the only one.
type metrics struct {
	AWS struct {
		Timestamp         int64
		CloudWatchMetrics json.RawMessage
	} `json:"_aws"`
	FunctionName            string
	Written, Denied, Failed int
	Examined                int       // not a metric; it shows "history" that this release logs what it examines
	TooLarge                int       `json:",omitempty"`
	LaunchToTag             []float64 `json:",omitempty"`

	oldestEvent map[resource.Place]time.Time
}

const (
	counters = `{"Name":"Written","Unit":"Count"},{"Name":"Denied","Unit":"Count"},{"Name":"Failed","Unit":"Count"}`
	tooLarge = `,{"Name":"TooLarge","Unit":"Count"}`
	latency  = `,{"Name":"LaunchToTag","Unit":"Seconds"}`
)

func newMetrics() *metrics {
	return &metrics{FunctionName: cmp.Or(lambdacontext.FunctionName, "clustertag"), oldestEvent: map[resource.Place]time.Time{}}
}

func (m *metrics) noteEvent(e event.Event) {
	if oldest, ok := m.oldestEvent[placeOf(e)]; !e.IsSweep() && !e.Time.IsZero() && (!ok || e.Time.Before(oldest)) {
		m.oldestEvent[placeOf(e)] = e.Time
	}
}

func (m *metrics) count(s tagger.Step) {
	m.Examined += s.Report.Summary.Examined
	m.Written += s.Report.Summary.Written
	for _, f := range s.Report.Findings {
		switch f.Code {
		case resource.Denied, resource.TagPolicy:
			m.Denied++
		case resource.Failed:
			m.Failed++
		}
	}
	since, ok := m.oldestEvent[s.Place]
	if !ok {
		return
	}
	written := map[string]bool{}
	for _, c := range s.Report.Changes {
		written[c.Resource] = written[c.Resource] || c.Status == report.Written
	}
	for _, i := range s.Instances {
		// An event can also reach old nodes, which must not count towards the latency.
		launched := time.Unix(i.Launched, 0)
		fresh := launched.After(since.Add(-5 * time.Minute))
		if fresh && (written[i.ID] || slices.ContainsFunc(i.Mappings, func(m plan.Mapping) bool { return written[m.Volume] })) {
			m.LaunchToTag = append(m.LaunchToTag, max(time.Since(launched).Round(time.Second).Seconds(), 0))
		}
	}
}

func (m *metrics) write(w io.Writer) {
	list := counters
	if m.TooLarge > 0 {
		list += tooLarge
	}
	if n := len(m.LaunchToTag); n > 0 {
		list += latency
		// The format takes 100 values. Evenly spaced ones keep the percentiles.
		slices.Sort(m.LaunchToTag)
		if n > 100 {
			for i := range 100 {
				m.LaunchToTag[i] = m.LaunchToTag[i*(n-1)/99]
			}
			m.LaunchToTag = m.LaunchToTag[:100]
		}
	}
	m.AWS.Timestamp = time.Now().UnixMilli()
	m.AWS.CloudWatchMetrics = json.RawMessage(`[{"Namespace":"clustertag","Dimensions":[["FunctionName"]],"Metrics":[` + list + `]}]`)
	_ = json.NewEncoder(w).Encode(m) // there is nowhere else to say that the log cannot be written
}
