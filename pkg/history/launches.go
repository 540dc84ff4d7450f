package history

import (
	"slices"
	"time"

	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/resource"
)

// Grace is how long after a launch its event may still be on its way.
const Grace = 15 * time.Minute

// Launches compares the launches of a period with the log.
type Launches struct {
	Total     int      `json:"total"` // Seen, and those in Unseen and Unknown
	Seen      int      `json:"seen"`
	Unseen    []string `json:"unseen"`
	SweptOnly []string `json:"sweptOnly"` // the instances in Unseen that a sweep has tagged
	Unknown   []string `json:"unknown"`   // the log cannot tell

	// These are not in Total. A launch that was seen is never among them.
	Recent      int `json:"recent"`
	BeforeLog   int `json:"beforeLog"`
	WithoutTime int `json:"withoutTime"`

	// Of the launches that were seen and got a tag: their number, and the time until the first tag.
	Tagged         int      `json:"tagged"`
	MedianSeconds  *float64 `json:"medianSeconds"`
	LongestSeconds *float64 `json:"longestSeconds"`
	DryRun         int      `json:"dryRun"` // seen, and would have got a tag
}

// Launches says which of the instances that were launched in the period are in the log.
// Its two times are the start of the period, and the time at which the log was read.
func (l *Log) Launches(instances []*resource.Resource, from, until time.Time) Launches {
	all := Launches{Unseen: []string{}, SweptOnly: []string{}, Unknown: []string{}}
	var delays []float64
	for _, i := range instances {
		launched := time.Unix(i.Instance.FirstLaunched, 0)
		if i.Instance.FirstLaunched == 0 {
			all.WithoutTime++
		}
		if i.Instance.FirstLaunched == 0 || launched.Before(from) {
			continue
		}
		t := l.traceOf(i)
		switch {
		case t.seen:
			all.Seen++
			all.DryRun += t.dryRun
		case launched.After(until.Add(-Grace)):
			all.Recent++
		case launched.Before(l.begins):
			all.BeforeLog++
		case !l.canTellUnseen():
			all.Unknown = append(all.Unknown, i.ID)
		case t.swept:
			all.Unseen, all.SweptOnly = append(all.Unseen, i.ID), append(all.SweptOnly, i.ID)
		default:
			all.Unseen = append(all.Unseen, i.ID)
		}
		if !t.tagged.IsZero() {
			delays = append(delays, max(t.tagged.Sub(launched).Round(time.Second).Seconds(), 0))
		}
	}
	for _, ids := range [][]string{all.Unseen, all.SweptOnly, all.Unknown} {
		slices.Sort(ids)
	}
	all.Total, all.Tagged = all.Seen+len(all.Unseen)+len(all.Unknown), len(delays)
	if n := len(delays); n > 0 {
		slices.Sort(delays)
		all.MedianSeconds, all.LongestSeconds = new((delays[(n-1)/2]+delays[n/2])/2), &delays[n-1]
	}
	return all
}

// trace is what the log has of one instance and its volumes.
type trace struct {
	seen   bool      // for an event
	tagged time.Time // first, for an event
	swept  bool      // a sweep has tagged it
	dryRun int       // 1 if an event would have tagged it
}

func (l *Log) traceOf(i *resource.Resource) (t trace) {
	ids := []string{i.ID}
	for _, m := range i.Instance.Mappings {
		if m.DeleteOnTermination || m.Device == i.Instance.RootDevice { // another disk may have been tagged on another node
			ids = append(ids, m.Volume)
		}
	}
	for _, id := range ids {
		for _, m := range l.mentions[id] {
			if l.isBySweep(id, m) {
				t.swept = t.swept || m.Message == report.Tagged
				continue
			}
			t.seen = true
			if m.Message == report.WouldTag {
				t.dryRun = 1
			}
			if m.Message == report.Tagged && (t.tagged.IsZero() || m.Timestamp.Before(t.tagged)) {
				t.tagged = m.Timestamp
			}
		}
	}
	return t
}

// Causes returns why the function may have seen no launch, in the order in which to check them.
// The list is empty unless the function should have seen a launch and saw none.
func (l *Log) Causes(launches Launches) []string {
	isEmpty := l.begins.IsZero() && len(l.mentions) == 0 && len(l.Gaps) == 0
	missedAny := len(launches.Unseen) > 0 || isEmpty && launches.Total > 0
	if launches.Seen > 0 || !missedAny {
		return []string{}
	}
	return []string{
		"This is another deployment's log, or the function cannot start. Check --stack, --region and the notes above.",
		`No CloudTrail trail logs write calls there, so EventBridge gets no events. "clustertag doctor" checks the trail.`,
		`The rules are missing or disabled in that account and region. "clustertag doctor" checks them, and with --organization the members' stacks.`,
		"EventBridge cannot deliver. Look at the rules' dead letters, in the hub and in the member account.",
		`The events wait in the queue, because its trigger is disabled or the function is throttled. "clustertag doctor" checks the trigger.`,
	}
}
