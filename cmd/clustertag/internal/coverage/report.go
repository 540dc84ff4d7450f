package coverage

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/clustertag/clustertag/cmd/clustertag/internal/price"
	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/tagger"
)

// Report is a survey, summed up and priced.
type Report struct {
	Version  int    `json:"version"`
	Date     string `json:"date"`
	Currency string `json:"currency"`
	Prices   Prices `json:"prices"`

	// UnallocatedMeans is "label" or "cluster-key": what an unallocated resource lacks.
	UnallocatedMeans string   `json:"unallocatedMeans"`
	Labels           []string `json:"labels"`

	Scope       Scope            `json:"scope"`
	Total       Totals           `json:"total"`
	Accounts    []Account        `json:"accounts"` // this list and those below have the most money first
	Clusters    []Cluster        `json:"clusters"`
	Leftovers   []Leftover       `json:"leftovers"`
	Suggestions []Suggestion     `json:"suggestions"`
	Findings    []report.Finding `json:"findings"`
}

// Prices says what kind of prices a report has.
type Prices struct {
	From   string `json:"from,omitempty"` // the first and last day on which they were published
	To     string `json:"to,omitempty"`
	Sample bool   `json:"sample,omitempty"`
	Note   string `json:"note"`
}

// Scope says what was covered. A region counts once for each account.
type Scope struct {
	Accounts        int   `json:"accounts"`
	AccountsCovered int   `json:"accountsCovered"` // in at least one region
	Regions         int   `json:"regions"`
	RegionsCovered  int   `json:"regionsCovered"` // its instances were read
	Unread          []Gap `json:"unread"`
	OtherDisks      int   `json:"otherDisks,omitempty"`
}

// Account is the totals of one account.
type Account struct {
	Account string `json:"account"`
	Name    string `json:"accountName,omitempty"`
	Totals
}

// Cluster is the totals of one cluster in one region of one account.
type Cluster struct {
	Account     string `json:"account"`
	AccountName string `json:"accountName,omitempty"`
	Region      string `json:"region"`
	Cluster     string `json:"cluster"`
	Status      string `json:"status"`
	Totals
}

const gone = "gone"

// Leftover is an unattached volume or address, or anything of a cluster that is gone.
type Leftover struct {
	Account     string    `json:"account"`
	AccountName string    `json:"accountName,omitempty"`
	Region      string    `json:"region"`
	Cluster     string    `json:"cluster"`
	Resource    string    `json:"resource"`
	Type        plan.Type `json:"type"`
	Monthly     Amount    `json:"monthly"`
	Reason      string    `json:"reason"` // "cluster-gone" or "unattached"
	SizeGiB     int32     `json:"sizeGiB,omitempty"`
	AgeDays     *int      `json:"ageDays,omitempty"`
	Namespace   string    `json:"namespace,omitempty"`
	Claim       string    `json:"claim,omitempty"`
}

// Sources are what a report needs besides the survey.
type Sources struct {
	Accounts     tagger.Accounts
	AccountNames map[string]string
	Prices       *price.Book
	Now          time.Time
}

// Report sums a finished survey up.
func (s *Survey) Report(ctx context.Context, from Sources) *Report {
	r := &Report{
		Version: report.Version, Date: from.Now.UTC().Format(time.DateOnly), Currency: "USD", UnallocatedMeans: "label", Labels: append([]string{}, s.labelKeys...),
		Scope: s.scope(), Accounts: []Account{}, Clusters: []Cluster{}, Leftovers: []Leftover{}, Findings: slices.Clone(s.Findings),
	}
	if len(s.labelKeys) == 0 {
		r.UnallocatedMeans = "cluster-key"
	}
	accounts, advice := map[string]*Account{}, suggestions{}
	items := make([]price.Item, len(s.Rows))
	for i, row := range s.Rows {
		items[i] = row.item
	}
	costs, statuses := from.Prices.OfEach(ctx, items), s.statuses(ctx, from.Accounts)
	for i := range s.Rows {
		row, at := &s.Rows[i], tagger.Place{Account: s.Rows[i].Account, Region: s.Rows[i].Region}
		if row.repeat {
			continue
		}
		name := from.AccountNames[at.Account]
		if n := len(r.Clusters) - 1; n < 0 || r.Clusters[n].Cluster != row.Cluster || r.Clusters[n].Account != at.Account || r.Clusters[n].Region != at.Region {
			status := statuses[clusterID{at, row.Cluster}]
			r.Findings = append(r.Findings, status.findings...)
			r.Clusters = append(r.Clusters, Cluster{at.Account, name, at.Region, row.Cluster, status.name, Totals{}})
			if len(s.regions[at].unread) > 0 {
				r.Clusters[n+1].markPartial()
			}
		}
		if accounts[at.Account] == nil {
			accounts[at.Account] = &Account{Account: at.Account, Name: name}
		}
		cluster, cost := &r.Clusters[len(r.Clusters)-1], costs[i]
		isLeftover := row.Unattached || cluster.Status == gone
		for _, t := range []*Totals{&cluster.Totals, &accounts[at.Account].Totals, &r.Total} {
			t.add(row, cost, isLeftover)
		}
		if isLeftover {
			r.Leftovers = append(r.Leftovers, leftoverOf(row, cluster, cost, from.Now))
		}
		if cost.Unpriced != nil {
			r.addFinding(at, row.Resource, cost.Unpriced)
		}
		advice.add(row, cost, len(s.labelKeys) > 0)
		r.Currency = price.Currency(at.Region)
	}
	for _, gap := range r.Scope.Unread {
		if r.Total.markPartial(); accounts[gap.Account] != nil {
			accounts[gap.Account].markPartial()
		}
	}
	for _, id := range slices.Sorted(maps.Keys(accounts)) {
		r.Accounts = append(r.Accounts, *accounts[id])
	}
	for _, err := range from.Prices.Unreadable() {
		r.addFinding(tagger.Place{}, "PriceList", err)
	}
	r.Prices, r.Suggestions, r.Findings = pricesOf(from.Prices), advice.best(), sortedFindings(r.Findings)
	slices.SortStableFunc(r.Accounts, func(a, b Account) int { return largestGapFirst(a.Totals, b.Totals) })
	slices.SortStableFunc(r.Clusters, func(a, b Cluster) int { return largestGapFirst(a.Totals, b.Totals) })
	slices.SortStableFunc(r.Leftovers, func(a, b Leftover) int {
		return cmp.Or(cmp.Compare(b.Monthly.Sum, a.Monthly.Sum), cmp.Compare(b.Monthly.Unpriced, a.Monthly.Unpriced))
	})
	return r
}

func largestGapFirst(a, b Totals) int {
	return cmp.Or(cmp.Compare(b.Unallocated.Sum+b.Unknown.Sum, a.Unallocated.Sum+a.Unknown.Sum),
		cmp.Compare(b.Resources-b.Complete, a.Resources-a.Complete), cmp.Compare(b.Monthly.Sum, a.Monthly.Sum))
}

// addFinding records why a price or a status is unknown. Neither fails the command.
func (r *Report) addFinding(at tagger.Place, resource string, err error) {
	code := plan.Unpriced
	if problem, ok := errors.AsType[*plan.Problem](err); ok && problem.Code == plan.Denied {
		code = plan.Denied
	}
	r.Findings = append(r.Findings, report.Finding{Account: at.Account, Region: at.Region, Resource: resource, Code: code, Message: err.Error()})
}

func (s *Survey) scope() Scope {
	scope, covered := Scope{Regions: len(s.regions), Unread: s.Gaps(), OtherDisks: s.OtherDisks()}, map[string]bool{}
	for at, r := range s.regions {
		isCovered := r.notCovered == "" && r.unread[plan.TypeInstance] == nil
		if isCovered {
			scope.RegionsCovered++
		}
		if isCovered && !covered[at.Account] {
			scope.AccountsCovered++
		}
		covered[at.Account] = covered[at.Account] || isCovered
	}
	scope.Accounts = len(covered)
	return scope
}

func leftoverOf(row *Row, cluster *Cluster, cost price.Cost, now time.Time) Leftover {
	l := Leftover{
		Account: row.Account, AccountName: cluster.AccountName, Region: row.Region, Cluster: row.Cluster, Resource: row.Resource, Type: row.Type,
		Monthly: amountOf(cost), Reason: "unattached", SizeGiB: row.SizeGiB, Namespace: row.Namespace, Claim: row.claim,
	}
	if cluster.Status == gone {
		l.Reason = "cluster-gone"
	}
	if row.item.Created > 0 {
		l.AgeDays = new(max(int(now.Sub(time.Unix(row.item.Created, 0)).Hours()/24), 0))
	}
	return l
}

func pricesOf(book *price.Book) (p Prices) {
	days, sample := book.Dates()
	date := "of an unknown date"
	if p.Sample = sample; len(days) > 0 {
		if p.From, p.To = days[0], days[len(days)-1]; p.From == p.To {
			date = "of " + p.To
		} else {
			date = "published from " + p.From + " to " + p.To
		}
	}
	p.Note = "List prices " + date + ", for 730 hours, without discounts, traffic or capacity units."
	if sample {
		p.Note = sampleNote + p.Note
	}
	return p
}
