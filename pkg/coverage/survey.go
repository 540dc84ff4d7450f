// Package coverage says how far each cluster's resources are tagged, and sums that up in money.
// docs/coverage.md defines its terms.
//
// A Survey makes one row for each resource that a sweep reads, and joins the rules' advice on.
// LookUp then reads the prices and the clusters' statuses. Every figure of a Report is a sum over the rows.
package coverage

import (
	"cmp"
	"slices"

	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/tagger"
)

// Survey gathers the steps of a dry run that has every kind on.
type Survey struct {
	Rows     []Row
	Findings []report.Finding // of every kind

	// Sweep is what a sweep with the real configuration would report. Of its changes, only the number is right.
	Sweep report.Report

	cfg     config.Config
	only    string // the value of --cluster
	goal    goal
	regions map[resource.Place]*region
	gaps    map[Gap]bool

	notKubernetes, filteredOut, otherDisks int
	statuses                               map[clusterID]string
}

// region is what is known of one region of one account, besides its rows.
type region struct {
	inventory *plan.Inventory // nil once its rows are made
	opened    bool
	unread    map[resource.Kind]bool // the kinds that could not be listed
	undecided bool                   // an instance has a parent that could not be read, so it may be in any cluster

	// The clusters that a running instance names, and the clusters that a stopped instance or a group names.
	running, idle map[string]bool
	// The target groups of each load balancer.
	targetGroups map[string][]string
}

// NewSurvey returns a survey for a configuration, and the configuration to run the sweep with.
// only is empty, or the one cluster to cover.
func NewSurvey(cfg config.Config, only string) (*Survey, config.Config) {
	return &Survey{
		Rows: []Row{}, Findings: []report.Finding{}, Sweep: report.New(false),
		cfg: cfg, only: only, goal: goalOf(&cfg), regions: map[resource.Place]*region{}, gaps: map[Gap]bool{},
	}, withEveryKind(cfg)
}

func withEveryKind(cfg config.Config) config.Config {
	cfg.Volumes, cfg.TagGroups, cfg.TagFleets, cfg.Resources = config.LaunchedVolumes, true, true, resource.Options()
	return cfg
}

// Add takes in a step of that sweep.
func (s *Survey) Add(step tagger.Step) {
	r := s.regions[step.Place]
	if r == nil {
		r = &region{inventory: newInventory(step.Place), unread: map[resource.Kind]bool{}, running: map[string]bool{}, idle: map[string]bool{}, targetGroups: map[string][]string{}}
		s.regions[step.Place] = r
	}
	s.Findings = append(s.Findings, step.Report.Findings...)
	switch {
	case step.Last:
		s.addRows(step.Place, r)
	case step.Inventory == nil:
		s.Sweep.Findings = append(s.Sweep.Findings, step.Report.Findings...)
		for _, f := range step.Report.Findings {
			if f.Code != resource.Ignored { // an account in excludeAccounts is filtered out
				s.addGap(step.Place, "", &resource.Problem{Code: f.Code, Message: f.Message})
			}
		}
	default:
		r.opened = true
		addToInventory(r.inventory, step.Inventory)
		for t, problem := range step.Unread {
			r.unread[t] = true
			s.addGap(step.Place, t, problem)
			if s.sweepLists(t.Spec()) {
				s.addSweepFindings(step.Place, step.Account, *problem)
			}
		}
	}
}

// addRows makes the rows of a region whose sweep is over.
func (s *Survey) addRows(at resource.Place, r *region) {
	inv := r.inventory
	r.inventory = nil
	s.addGapsOf(at, inv)

	unfiltered := withEveryKind(s.cfg)
	unfiltered.Clusters = nil
	ideal := decisionsOf(plan.Make(inv, &unfiltered))
	rows := rowsOf(inv, r, ideal)
	rows = slices.DeleteFunc(rows, func(row Row) bool {
		switch {
		case !row.isKubernetes:
			s.notKubernetes++
		case !s.covers(&row):
			s.filteredOut++
		default:
			return false
		}
		return true
	})

	inv.Only = s.only
	actual := planWith(inv, s.cfg)
	s.otherDisks += actual.PassedOver[""]
	for _, d := range actual.Decisions {
		s.addSweepFindings(at, d.Resource, d.Problems...)
		if d.Changes() {
			s.Sweep.AddChange(report.Change{Status: report.Planned})
		}
	}
	a := adviser{cfg: &s.cfg, goal: s.goal, inv: inv, ideal: ideal, actual: decisionsOf(actual)}
	for i := range rows {
		a.advise(&rows[i])
		if rows[i].isKeptButOwned() {
			s.addFinding(at, rows[i].Resource, resource.KeptButOwned, "unattached, but has KubernetesCluster and is marked owned, so kops deletes it with the cluster")
		}
	}
	a.trySteps(rows)
	s.Rows = append(s.Rows, rows...)
}

// covers reports whether a row passes --cluster and the setting "clusters".
func (s *Survey) covers(row *Row) bool {
	passes := func(cluster string) bool { return s.cfg.Covers(cluster) && (s.only == "" || s.only == cluster) }
	return slices.ContainsFunc(row.clusters, passes) || len(row.clusters) == 0 && passes("")
}

// sweepLists reports whether a sweep with the real configuration needs the list of a kind.
// The first release's list read those of volumes and fleets too.
func (s *Survey) sweepLists(k *resource.Spec) bool {
	return k.Setting != resource.ResourcesSetting || s.cfg.WritesTo(k.Kind)
}

// addFinding adds a finding that changes no exit code.
func (s *Survey) addFinding(at resource.Place, res string, code resource.Code, message string) {
	s.Findings = append(s.Findings, report.Finding{Account: at.Account, Region: at.Region, Resource: res, Code: code, Message: message})
}

func (s *Survey) addSweepFindings(at resource.Place, res string, problems ...resource.Problem) {
	for _, p := range problems {
		s.addFinding(at, res, p.Code, p.Message)
		s.Sweep.Findings = append(s.Sweep.Findings, s.Findings[len(s.Findings)-1])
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
