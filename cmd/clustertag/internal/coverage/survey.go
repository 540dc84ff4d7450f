// Package coverage judges how far each cluster's resources are tagged, and sums that up in money.
// docs/coverage.md defines its terms.
package coverage

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/clustertag/clustertag/cmd/clustertag/internal/keys"
	"github.com/clustertag/clustertag/internal/kind"
	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/tagger"
)

// Survey gathers the steps of a dry run with every kind on, and judges each member by the real configuration.
type Survey struct {
	Rows     []Row
	Findings []report.Finding // of every kind

	// Sweep is what a sweep with the real configuration would report. Of its changes, only the number is right.
	Sweep report.Report

	cfg, everything config.Config
	labelKeys       config.Patterns // without Name
	regions         map[tagger.Place]*region
}

// region is what is known of one region of one account, besides its rows.
type region struct {
	notCovered string // why it could not be opened
	unread     map[plan.Type]*plan.Problem
	undecided  bool // an instance has a parent that could not be read, so it may be in any cluster
	otherDisks int  // on members, and under no rule

	// The clusters that a live instance or a group names, even one that is left alone.
	withInstance, withGroup map[string]bool
}

// NewSurvey returns a survey for a configuration, and the configuration to run the sweep with.
func NewSurvey(cfg config.Config) (*Survey, config.Config) {
	everything := cfg
	everything.Volumes, everything.TagGroups, everything.TagFleets, everything.Resources = config.LaunchedVolumes, true, true, kind.Options()
	return &Survey{
		Rows: []Row{}, Findings: []report.Finding{}, Sweep: report.New(false), cfg: cfg, everything: everything, regions: map[tagger.Place]*region{},
		labelKeys: slices.DeleteFunc(keys.Labels(&cfg), func(key string) bool { return key == "Name" }),
	}, everything
}

// Add takes in a step of that sweep.
func (s *Survey) Add(step tagger.Step) {
	r := s.regions[step.Place]
	if r == nil {
		r = &region{unread: map[plan.Type]*plan.Problem{}, withInstance: map[string]bool{}, withGroup: map[string]bool{}}
		s.regions[step.Place] = r
	}
	s.Findings = append(s.Findings, step.Report.Findings...)
	if step.Inventory == nil {
		for _, f := range step.Report.Findings {
			r.notCovered, s.Sweep.Findings = f.Message, append(s.Sweep.Findings, f)
		}
		return
	}
	maps.Copy(r.unread, step.Unread)
	for t, problem := range step.Unread {
		if s.sweepLists(kind.Named(t)) {
			s.addSweepFindings(step.Place, step.Account, *problem)
		}
	}
	r.otherDisks += step.Plan.PassedOver[""]
	r.noteClusters(step)

	j := newJudge(s, step)
	for _, d := range step.Plan.Decisions {
		actual := j.actual[d.Type][d.Resource]
		s.addSweepFindings(step.Place, d.Resource, actual.Problems...)
		if actual.Changes() {
			s.Sweep.AddChange(report.Change{Status: report.Planned})
		}
		s.Rows = append(s.Rows, j.rows(d)...)
	}
}

// sweepLists reports whether a sweep with the real configuration needs the list of a kind.
// The first release's list read those of volumes and fleets too.
func (s *Survey) sweepLists(k *kind.Kind) bool {
	return k.Setting != kind.ResourcesSetting || s.cfg.WritesTo(k.Name)
}

func (s *Survey) addSweepFindings(at tagger.Place, resource string, problems ...plan.Problem) {
	for _, p := range problems {
		f := report.Finding{Account: at.Account, Region: at.Region, Resource: resource, Code: p.Code, Message: p.Message}
		s.Findings, s.Sweep.Findings = append(s.Findings, f), append(s.Sweep.Findings, f)
	}
}

func (r *region) noteClusters(step tagger.Step) {
	live := map[string]bool{}
	for _, i := range step.Instances {
		if live[i.ID] = !i.Dying(); live[i.ID] {
			r.withInstance[i.Tags[kind.AutoModeKey]] = true
		}
	}
	for _, d := range step.Plan.Decisions {
		r.undecided = r.undecided || d.Type == plan.TypeInstance && d.Cluster == "" && isUnread(d)
		for _, cluster := range append([]string{d.Cluster}, d.Named...) {
			r.withInstance[cluster] = r.withInstance[cluster] || d.Type == plan.TypeInstance && live[d.Resource]
			r.withGroup[cluster] = r.withGroup[cluster] || d.Type == plan.TypeGroup
		}
	}
}

// Finish sorts the rows and the findings.
func (s *Survey) Finish() {
	slices.SortFunc(s.Rows, func(x, y Row) int {
		return cmp.Or(cmp.Compare(x.Account, y.Account), cmp.Compare(x.Region, y.Region), cmp.Compare(x.Cluster, y.Cluster),
			cmp.Compare(x.Type, y.Type), cmp.Compare(x.Resource, y.Resource))
	})
	s.Findings = sortedFindings(s.Findings)
}

func sortedFindings(findings []report.Finding) []report.Finding {
	r := report.Report{Findings: findings}
	r.Sort()
	return r.Findings
}

// Gap is a region, or one kind in it, that could not be read.
type Gap struct {
	Account string    `json:"account"`
	Region  string    `json:"region"`
	Type    plan.Type `json:"type,omitempty"` // empty for the whole region
	Reason  string    `json:"reason"`
}

// What names what could not be read.
func (g Gap) What() string {
	if g.Type == "" {
		return "anything"
	}
	return kind.Named(g.Type).Plural()
}

// Gaps returns all that could not be read, sorted.
func (s *Survey) Gaps() []Gap {
	gaps := []Gap{}
	add := func(at tagger.Place, t plan.Type, message string) {
		reason, _, _ := strings.Cut(message, "; ") // the finding has the advice that follows
		gaps = append(gaps, Gap{at.Account, at.Region, t, reason})
	}
	for at, r := range s.regions {
		if r.notCovered != "" {
			add(at, "", r.notCovered)
		}
		for t, problem := range r.unread {
			add(at, t, problem.Message)
		}
	}
	slices.SortFunc(gaps, func(x, y Gap) int {
		return cmp.Or(cmp.Compare(x.Account, y.Account), cmp.Compare(x.Region, y.Region), cmp.Compare(x.Type, y.Type))
	})
	return gaps
}

// OtherDisks returns how many disks of members are kept after termination and are not Kubernetes
// storage. No rule gives them to a cluster, so they have no row.
func (s *Survey) OtherDisks() (count int) {
	for _, r := range s.regions {
		count += r.otherDisks
	}
	return count
}
