package handler

import (
	"cmp"
	"encoding/json"
	"io"
	"slices"
	"time"

	"github.com/aws/aws-lambda-go/lambdacontext"

	"github.com/clustertag/clustertag/pkg/event"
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
}

const (
	counters = `{"Name":"Written","Unit":"Count"},{"Name":"Denied","Unit":"Count"},{"Name":"Failed","Unit":"Count"}`
	tooLarge = `,{"Name":"TooLarge","Unit":"Count"}`
	latency  = `,{"Name":"LaunchToTag","Unit":"Seconds"}`
)

func newMetrics() *metrics {
	return &metrics{FunctionName: cmp.Or(lambdacontext.FunctionName, "clustertag")}
}

func (m *metrics) count(r report.Report) {
	m.Examined += r.Summary.Examined
	m.Written += r.Summary.Written
	for _, f := range r.Findings {
		switch f.Code {
		case resource.Denied, resource.TagPolicy:
			m.Denied++
		case resource.Failed:
			m.Failed++
		}
	}
}

// noteLaunches notes the time from each launch until now, if its instance or one of its volumes was written to.
func (m *metrics) noteLaunches(result *tagger.Result, events []event.Event) {
	written := map[string]bool{}
	for _, s := range result.Seen {
		if s.Written && s.Kind == resource.Volume {
			written[s.Decision.Instance] = true
		}
	}
	for _, s := range result.Seen {
		if s.Kind != resource.Instance || !s.Written && !written[s.ID] {
			continue
		}
		// An event can also reach old nodes, which must not count towards the latency.
		launched := time.Unix(s.Launched, 0)
		isOfLaunch := func(n int) bool {
			return !events[n].Time.IsZero() && launched.After(events[n].Time.Add(-5*time.Minute))
		}
		if slices.ContainsFunc(s.Events, isOfLaunch) {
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
