package coverage

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/resource"
)

// Report is the sums over a survey's rows.
type Report struct {
	Version  int      `json:"version"`
	Partial  bool     `json:"partial"`
	Warnings []string `json:"warnings"` // a line for each cause of Partial
	Date     string   `json:"date"`
	Currency string   `json:"currency"`
	Prices   Prices   `json:"prices"`

	// UnallocatedMeans is "label" or "cluster-key": what an unallocated resource lacks.
	UnallocatedMeans string   `json:"unallocatedMeans"`
	Labels           []string `json:"labels"`

	Scope       Scope                 `json:"scope"`
	Total       Totals                `json:"total"`
	ByTag       map[string][]TagValue `json:"byTag"`    // of each cost tag
	Accounts    []Account             `json:"accounts"` // this list and those below have the most money first
	Clusters    []Cluster             `json:"clusters"`
	Leftovers   []Idle                `json:"leftovers"`
	Unused      []Idle                `json:"unused"`
	ListNotes   ListNotes             `json:"listNotes"`
	Suggestions []Step                `json:"suggestions"`
	Findings    []report.Finding      `json:"findings"`
}

// ListNotes says what each of the two lists means.
type ListNotes struct {
	Leftovers string `json:"leftovers"`
	Unused    string `json:"unused"`
}

// Prices says what kind of prices a report has.
type Prices struct {
	From   string `json:"from,omitempty"` // the first and last day on which they were published
	To     string `json:"to,omitempty"`
	Sample bool   `json:"sample,omitempty"`
	Note   string `json:"note"`
}

// Scope says what was covered.
type Scope struct {
	Accounts        int      `json:"accounts"`
	AccountsCovered int      `json:"accountsCovered"` // in at least one region
	Regions         int      `json:"regions"`         // a region counts once for each account
	RegionsCovered  int      `json:"regionsCovered"`  // its instances were read
	RegionNames     []string `json:"regionNames"`
	Filters         []string `json:"filters"`
	Unread          []Gap    `json:"unread"`
	NotKubernetes   int      `json:"notKubernetes"`
	FilteredOut     int      `json:"filteredOut"`
	OtherDisks      int      `json:"otherDisks,omitempty"` // members' kept disks that no setting covers; they have rows

	regionNamesCovered int
	coveredAccounts    set
}

// Account is the totals of one account.
type Account struct {
	Account string `json:"account"`
	Name    string `json:"accountName,omitempty"`
	Unread  bool   `json:"unread,omitempty"` // its instances could be read in no region
	Totals
}

// Location is a cluster in one region of one account. Cluster is empty for the resources there whose cluster is not known.
type Location struct {
	Account     string `json:"account"`
	AccountName string `json:"accountName,omitempty"`
	Region      string `json:"region"`
	Cluster     string `json:"cluster"`
}

func (run Run) locate(row *Row) Location {
	return Location{row.Account, run.AccountNames[row.Account], row.Region, row.Cluster}
}

// Cluster is the totals of one location.
type Cluster struct {
	Location
	Status string `json:"status"`
	Totals
}

// TagValue is the spend on one value of a cost tag. The value "" stands for the resources that have none.
type TagValue struct {
	Value     string `json:"value"`
	Resources int    `json:"resources"`
	Monthly   Amount `json:"monthly"`
	Allowed   *bool  `json:"allowed,omitzero"` // nil or false
	Unread    bool   `json:"unread,omitempty"` // it stands for the resources whose tags could not be read
}

// Run is what a report needs to know of the command's run.
type Run struct {
	AccountNames map[string]string
	Prices       *PriceBook
	Now          time.Time
	ScopeFlags   []string                     // those that chose the accounts and regions, such as "--regions eu-west-1"
	SweepCommand func(flags ...string) string // the command for a sweep like this run, with further flags
	ListCommand  string                       // the command that lists the rows of this run
	OnState      bool                         // the run, and so each of these commands, has --state
}

// Report sums the rows up, after LookUp.
func (s *Survey) Report(run Run) *Report {
	r := &Report{
		Version: report.Version, Warnings: []string{}, Date: run.Now.UTC().Format(time.DateOnly), Currency: s.currency(), Prices: pricesOf(run.Prices),
		UnallocatedMeans: "label", Labels: append([]string{}, s.goal.labels...), Scope: s.scope(run),
		Accounts: []Account{}, Clusters: []Cluster{}, Findings: s.Findings,
		Leftovers: s.idleList((*Row).isLeftover, run), Unused: s.idleList((*Row).isUnused, run), ListNotes: ListNotes{leftoversNote, unusedNote},
	}
	if len(s.goal.labels) == 0 {
		r.UnallocatedMeans = "cluster-key"
	}
	for _, cause := range Causes(r.Scope.Unread) {
		r.Partial, r.Warnings = true, append(r.Warnings, cause.String())
	}
	s.addTotals(r, run)
	r.ByTag, r.Suggestions = s.byTag(r.Total.Monthly.AtLeast), s.steps(run, r.Total.Unallocated.AtLeast)
	return r
}

// addTotals adds the sums of the whole report, of each account and of each cluster.
func (s *Survey) addTotals(r *Report, run Run) {
	gapsOfAccount, gapsOfPlace, rowsOfAccount := map[string][]Gap{}, map[resource.Place][]Gap{}, map[string][]*Row{}
	for _, g := range r.Scope.Unread {
		gapsOfAccount[g.Account], gapsOfPlace[g.place()] = append(gapsOfAccount[g.Account], g), append(gapsOfPlace[g.place()], g)
		rowsOfAccount[g.Account] = nil // such an account is listed even without rows
	}
	for _, row := range s.Rows {
		rowsOfAccount[row.Account] = append(rowsOfAccount[row.Account], row)
	}
	r.Total = totalsOf(s.Rows, r.Scope.Unread)
	if r.Partial && len(s.Rows) == 0 && r.Scope.AccountsCovered == 0 {
		r.Total = unreadTotals()
	}
	for _, id := range slices.Sorted(maps.Keys(rowsOfAccount)) {
		a := Account{id, run.AccountNames[id], !r.Scope.coveredAccounts[id], totalsOf(rowsOfAccount[id], gapsOfAccount[id])}
		if a.Unread && a.Resources == 0 {
			a.Totals = unreadTotals()
		}
		r.Accounts = append(r.Accounts, a)
	}
	for _, rows := range report.GroupBy(s.Rows, run.locate) {
		r.Clusters = append(r.Clusters, Cluster{run.locate(rows[0]), s.statusOf(rows[0]), totalsOf(rows, gapsOfPlace[rows[0].place()])})
	}
	slices.SortStableFunc(r.Accounts, func(a, b Account) int { return largestGapFirst(a.Totals, b.Totals) })
	slices.SortStableFunc(r.Clusters, func(a, b Cluster) int { return largestGapFirst(a.Totals, b.Totals) })
}

func largestGapFirst(a, b Totals) int {
	return cmp.Or(cmp.Compare(b.Unallocated.Sum+b.Unknown.Sum, a.Unallocated.Sum+a.Unknown.Sum),
		cmp.Compare(b.Resources-b.Complete, a.Resources-a.Complete), cmp.Compare(b.Monthly.Sum, a.Monthly.Sum))
}

// byTag returns the spend on each value of each cost tag. atLeast says that some resources could not be read.
func (s *Survey) byTag(atLeast bool) map[string][]TagValue {
	all := map[string][]TagValue{}
	for key, costTag := range s.goal.costTags {
		all[key] = []TagValue{}
		valueOf := func(row *Row) TagValue { return TagValue{Value: row.Tags[key], Unread: row.tagsUnread} }
		for _, rows := range report.GroupBy(s.Rows, valueOf) {
			v := valueOf(rows[0])
			v.Resources, v.Monthly = len(rows), costOf(rows, atLeast)
			if v.Value != "" && !costTag.Allows(v.Value) {
				v.Allowed = new(false)
			}
			all[key] = append(all[key], v)
		}
		slices.SortStableFunc(all[key], func(a, b TagValue) int {
			return cmp.Or(largestFirst(a.Monthly, b.Monthly), cmp.Compare(b.Resources, a.Resources), cmp.Compare(a.Value, b.Value))
		})
	}
	return all
}

func (s *Survey) scope(run Run) Scope {
	scope := Scope{
		Regions: len(s.regions), Unread: s.Gaps(), Filters: append([]string{}, run.ScopeFlags...),
		NotKubernetes: s.notKubernetes, FilteredOut: s.filteredOut, OtherDisks: s.otherDisks,
	}
	accounts, regions, coveredAccounts, coveredRegions := set{}, set{}, set{}, set{}
	for at, r := range s.regions {
		accounts[at.Account], regions[at.Region] = true, true
		if r.problem == nil && r.unread[resource.Instance] == nil {
			scope.RegionsCovered++
			coveredAccounts[at.Account], coveredRegions[at.Region] = true, true
		}
	}
	scope.Accounts, scope.AccountsCovered, scope.coveredAccounts = len(accounts), len(coveredAccounts), coveredAccounts
	scope.RegionNames, scope.regionNamesCovered = regions.sorted(), len(coveredRegions)

	for _, cluster := range s.only {
		scope.Filters = append(scope.Filters, "--cluster "+cluster)
	}
	if len(s.cfg.Clusters) > 0 {
		scope.Filters = append(scope.Filters, "clusters: "+strings.Join(s.cfg.Clusters, ", "))
	}
	if len(s.cfg.ExcludeAccounts) > 0 {
		scope.Filters = append(scope.Filters, "excludeAccounts: "+strings.Join(s.cfg.ExcludeAccounts, ", "))
	}
	return scope
}

func pricesOf(book *PriceBook) (p Prices) {
	days, sample := book.Dates()
	date := "of an unknown date"
	if len(days) > 0 {
		p.From, p.To = days[0], days[len(days)-1]
		date = "published from " + p.From + " to " + p.To
	}
	if len(days) == 1 {
		date = "of " + p.To
	}
	p.Sample, p.Note = sample, "List prices "+date+", for 730 hours, without discounts, traffic or capacity units."
	if sample {
		p.Note = sampleNote + p.Note
	}
	return p
}
