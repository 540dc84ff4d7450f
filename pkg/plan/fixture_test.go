package plan_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/resource"
)

func TestMain(m *testing.M) { awstest.SeededMain(m) }

// row tests a rule on one instance and its root volume. They have a group, a fleet
// or a node group if the row gives its tags. Each resource's id is its kind.
type row struct {
	name                                      string
	config                                    string
	instance, volume, group, fleet, nodegroup string
	edit                                      func(*testAccount)

	writes      writes // by resource
	propagating string // the written keys that get PropagateAtLaunch
	findings    string // "resource:code ..."
}

const unrelatedTag = "Unrelated=x"

type writes map[string]string

// The resources of a row.
var (
	theInstance    = resource.Instance.Ref("instance")
	theVolume      = resource.Volume.Ref("volume")
	theGroup       = resource.Group.Ref("group")
	theLaunches    = resource.Launches.Ref("group")
	theFleet       = resource.Fleet.Ref("fleet")
	theNodegroup   = resource.Nodegroup.Ref("a/pool")
	theAccountTags = resource.AccountTags.Ref(awstest.AccountID)
)

func (w *testAccount) instance() *resource.Resource { return w.resources[theInstance] }

func (w *testAccount) group() *resource.Resource { return w.resources[theGroup] }

func problem(code resource.Code) *resource.Problem {
	return &resource.Problem{Code: code, Message: "test"}
}

func unread(ref resource.Ref, code resource.Code) func(*testAccount) {
	return func(w *testAccount) { w.add(ref, nil).Unread = problem(code) }
}

func keptAfterTermination(w *testAccount) {
	w.instance().Instance.Mappings[0].DeleteOnTermination = false
}

func unrelatedTags(n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, " filler%d=x", i)
	}
	return b.String()
}

func (r row) account() *testAccount {
	w := newAccount()
	i := w.addTarget(theInstance, awstest.Tags(r.instance))
	i.Instance.RootDevice = "/dev/xvda"
	w.attach(i, resource.Mapping{Device: "/dev/xvda", Volume: "volume", DeleteOnTermination: true}, awstest.Tags(r.volume))
	if r.group != "" {
		i.Tags[resource.GroupKey] = "group"
		w.add(theGroup, awstest.Tags(r.group))
		w.add(theLaunches, nil)
	}
	if r.fleet != "" {
		i.Tags[resource.FleetKey] = "fleet"
		w.add(theFleet, awstest.Tags(r.fleet))
	}
	if r.nodegroup != "" {
		w.add(theNodegroup, awstest.Tags(r.nodegroup))
	}
	if r.edit != nil {
		r.edit(w)
	}
	return w
}

func check(t *testing.T, rows []row) {
	t.Helper()
	for _, r := range rows {
		t.Run(r.name, func(t *testing.T) {
			cfg, w := awstest.Config(t, r.config), r.account()
			p := w.plan(&cfg)
			want := map[string]resource.Tags{}
			for resource, pairs := range r.writes {
				want[resource] = awstest.Tags(pairs)
			}
			if diff := cmp.Diff(want, written(p)); diff != "" {
				t.Errorf("writes (-want +got):\n%s", diff)
			}
			if got := strings.Join(propagating(p), " "); got != r.propagating {
				t.Errorf("%q propagate, want %q", got, r.propagating)
			}
			var findings []string
			for _, d := range p.Decisions {
				for _, problem := range d.Problems {
					findings = append(findings, d.ID+":"+string(problem.Code))
				}
			}
			if diff := cmp.Diff(strings.Fields(r.findings), findings, cmpopts.EquateEmpty(), cmpopts.SortSlices(strings.Compare)); diff != "" {
				t.Errorf("findings (-want +got):\n%s", diff)
			}
			if again := written(applied(w, p).plan(&cfg)); len(again) > 0 {
				t.Errorf("a second run writes %v", again)
			}
		})
	}
}

func propagating(p plan.Plan) (keys []string) {
	for _, d := range p.Decisions {
		for _, t := range d.Tags {
			if t.Written() && t.Propagate {
				keys = append(keys, t.Key)
			}
		}
	}
	return keys
}

func written(p plan.Plan) map[string]resource.Tags {
	out := map[string]resource.Tags{}
	for _, d := range p.Decisions {
		for _, t := range d.Tags {
			if !t.Written() {
				continue
			}
			if out[d.ID] == nil {
				out[d.ID] = resource.Tags{}
			}
			out[d.ID][t.Key] = t.Value
		}
	}
	return out
}

func merged(sets ...resource.Tags) resource.Tags {
	out := resource.Tags{}
	for _, s := range sets {
		maps.Copy(out, s)
	}
	return out
}
