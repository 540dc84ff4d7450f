package cloud

import (
	"fmt"
	"slices"
	"strings"

	"github.com/clustertag/clustertag/internal/kind"
	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/tags"
)

// refusal is why a tag was not written.
type refusal struct {
	err     error
	givenUp bool // err is the last refusal of a tag like it
	notSent bool // err is why no more calls were made
}

func (p *pending) refuse(s tags.Set, r refusal) {
	if p.refusals == nil {
		p.refusals = map[string]refusal{}
	}
	for key := range s {
		p.refusals[key] = r
	}
	p.settle(s)
}

// deniedKeys returns the keys that a permission is missing for, sorted.
func (p *pending) deniedKeys() (keys []string) {
	for key, r := range p.refusals {
		if classify(r.err) == plan.Denied {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

func (w *Write) setRefused(key string, problem *plan.Problem) {
	if w.Refused == nil {
		w.Refused = map[string]*plan.Problem{}
	}
	w.Refused[key] = problem
}

// explainRefusals fills in each Write's Refused. Tags with one cause get one message,
// whether or not they were tried, so that they make one warning.
func (w *Writer) explainRefusals(q *writeQueue, list []*pending) {
	deniesClusterTag := func(p *pending) bool { return slices.ContainsFunc(p.deniedKeys(), tags.IsClusterTag) }
	deniesAll := !q.history.anyAccepted() && slices.ContainsFunc(list, deniesClusterTag)
	givenUp := map[string]bool{}
	for _, p := range list {
		var deniedLabels []string
		if !deniesAll && !deniesClusterTag(p) {
			deniedLabels = p.deniedKeys()
		}
		for key, r := range p.refusals {
			problem := w.problem(p.kind, r, deniedLabels)
			problem.Untried, givenUp[problem.Message] = r.givenUp, givenUp[problem.Message] || r.givenUp
			p.setRefused(key, problem)
		}
	}
	for _, p := range list {
		for key := range p.refusals {
			if problem := p.Refused[key]; givenUp[problem.Message] {
				problem.Message += fmt.Sprintf(" (after %d such refusals and no success, the rest were not tried)", refusalsToGiveUp)
			}
		}
	}
}

// problem says why a tag was not written to a resource of the kind. deniedLabels is
// empty unless the cause may be the role's list of keys.
func (w *Writer) problem(k *kind.Kind, r refusal, deniedLabels []string) *plan.Problem {
	action := k.TagAction
	if w.remove {
		action = k.UntagAction
	}
	switch code := classify(r.err); {
	case r.notSent:
		return &plan.Problem{Code: plan.Failed, Message: action + " was not tried: " + errorText(r.err)}
	case isTransient(r.err):
		return failed(action, r.err)
	case code == plan.Denied && w.remove:
		return &plan.Problem{Code: code, Message: action + " is denied; undo needs credentials that may delete tags"}
	case code == plan.Denied && k.LabelsOnly:
		return &plan.Problem{Code: code, Message: action + " is denied on " + k.Plural() + "; check the template parameters " + k.Parameter() + " and ExtraTagKeys"}
	case code == plan.Denied && len(deniedLabels) > 0:
		problem := denied(action)
		problem.Message += "; if it is granted, add the labels " + strings.Join(deniedLabels, ", ") + " to the template parameter ExtraTagKeys"
		return problem
	case code == plan.Denied:
		return denied(action)
	case k.MayRefuseTags:
		return &plan.Problem{Code: plan.Denied, Message: action + " was refused for the " + k.Name + ": " + errorText(r.err)}
	case code == plan.NotFound:
		return &plan.Problem{Code: code, Message: action + " did not find it: it is gone, or not visible yet"}
	case code == plan.Failed:
		return failed(action, r.err)
	default:
		return &plan.Problem{Code: code, Message: action + " was refused: " + errorText(r.err)}
	}
}
