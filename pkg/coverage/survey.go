// Package coverage says how far each cluster's resources are tagged, and sums that up in money.
// docs/coverage.md defines its terms.
//
// A Survey makes one row for each resource that was read, and joins the rules' advice on.
// LookUp then reads the prices and the clusters' statuses. Every figure of a Report is a sum over the rows.
package coverage

import (
	"cmp"
	"maps"
	"slices"

	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/tagger"
)

// Survey gathers the readings of regions, with every kind on.
type Survey struct {
	Rows     []*Row
	Findings []report.Finding // of every kind

	// Sweep is what a sweep with the real configuration would report. Of its changes, only the number is right.
	Sweep report.Report

	cfg     config.Config
	only    []string // the value of --cluster, if any
	goal    goal
	regions map[resource.Place]*region
	gaps    map[Gap]bool

	notKubernetes, filteredOut, otherDisks int
}

// region is what is known of one region of one account, besides its rows.
type region struct {
	problem   *resource.Problem // why it could not be opened
	saved     resource.Saved
	unread    tagger.Unlisted
	undecided bool // an instance has a parent that could not be read, so it may be in any cluster
	clusters  map[string]*cluster
}

// NewSurvey returns a survey for a configuration, and the configuration to read with.
// only is empty, or the one cluster to cover.
func NewSurvey(cfg config.Config, only []string) (*Survey, config.Config) {
	return &Survey{
		Rows: []*Row{}, Findings: []report.Finding{}, Sweep: report.New(false),
		cfg: cfg, only: only, goal: goalOf(&cfg), regions: map[resource.Place]*region{}, gaps: map[Gap]bool{},
	}, withEveryKind(cfg)
}

func withEveryKind(cfg config.Config) config.Config {
	cfg.Volumes, cfg.TagGroups, cfg.TagFleets, cfg.Resources = config.LaunchedVolumes, true, true, resource.Options()
	return cfg
}

// Add takes in a region, and returns the names of its clusters, also of those that a filter leaves out.
func (s *Survey) Add(read tagger.Reading, saved resource.Saved) []string {
	at := read.Place
	s.regions[at] = &region{problem: read.Problem, saved: saved, unread: read.Unlisted, clusters: map[string]*cluster{}}
	s.Findings = append(s.Findings, read.Findings()...)
	if read.Problem != nil {
		s.Sweep.AddFindings(at, at.Account, *read.Problem)
		if read.Problem.Code.Undone() { // an account in excludeAccounts is filtered out, and so is a region that is not enabled
			s.addGap(at, "", read.Problem)
		}
		return nil
	}
	for k, problem := range read.Unlisted {
		s.addGap(at, k, problem)
		if k.Spec().Setting != resource.ResourcesSetting || s.cfg.WritesTo(k) { // a node's kinds count whatever the settings
			s.Sweep.AddFindings(at, at.Account, *problem)
		}
	}
	s.addGapsOf(read.Inventory)
	s.addRows(&read)
	return slices.AppendSeq(read.Plan.Clusters, maps.Keys(s.regions[at].clusters))
}

func (s *Survey) addRows(read *tagger.Reading) {
	at := read.Place
	unfiltered := withEveryKind(s.cfg)
	unfiltered.Clusters = nil
	ideal := planWith(read, unfiltered, nil).ByRef()
	var rows []*Row
	all := rowsOf(read, ideal)
	s.regions[at].noteClusters(all)
	for _, row := range all {
		switch {
		case !row.isKubernetes:
			s.notKubernetes++
		case !s.covers(row):
			s.filteredOut++
		default:
			rows = append(rows, row)
		}
	}

	actual := planWith(read, s.cfg, s.only)
	s.otherDisks += actual.PassedOver[""]
	for _, d := range actual.Decisions {
		s.Sweep.AddFindings(at, d.ID, d.Problems...)
		if d.Changes() {
			s.Sweep.AddChange(report.Change{Status: report.Planned})
		}
	}
	a := adviser{cfg: &s.cfg, goal: s.goal, read: read, only: s.only, ideal: ideal, actual: actual.ByRef()}
	for _, row := range rows {
		a.advise(row)
		if row.isKeptButOwned() {
			s.addFinding(at, row.Resource, resource.KeptButOwned, "unattached, but has KubernetesCluster and is marked owned, so kops deletes it with the cluster")
		}
	}
	a.trySteps(rows)
	s.Rows = append(s.Rows, rows...)
}

// covers reports whether a row passes --cluster and the setting "clusters".
func (s *Survey) covers(row *Row) bool {
	passes := func(cluster string) bool {
		return s.cfg.Covers(cluster) && (len(s.only) == 0 || slices.Contains(s.only, cluster))
	}
	return slices.ContainsFunc(row.clusters, passes) || len(row.clusters) == 0 && passes("")
}

// addFinding adds a finding that changes no exit code.
func (s *Survey) addFinding(at resource.Place, res string, code resource.Code, message string) {
	s.Findings = append(s.Findings, report.Finding{Account: at.Account, Region: at.Region, Resource: res, Code: code, Message: message})
}

// Finish sorts the rows and the findings.
func (s *Survey) Finish() {
	slices.SortFunc(s.Rows, func(x, y *Row) int {
		return cmp.Or(cmp.Compare(x.Account, y.Account), cmp.Compare(x.Region, y.Region), cmp.Compare(x.Cluster, y.Cluster),
			cmp.Compare(x.Type, y.Type), cmp.Compare(x.Resource, y.Resource))
	})
	s.Findings = sortedFindings(append(s.Findings, s.Sweep.Findings...))
}

func sortedFindings(findings []report.Finding) []report.Finding {
	r := report.Report{Findings: findings}
	r.Sort()
	return r.Findings
}
