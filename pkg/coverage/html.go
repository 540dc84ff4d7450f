package coverage

import (
	"bufio"
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"

	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/text"
)

//go:embed page.html
var pageTemplate string

const (
	rowsInView = 15 // the rest of a list is folded away on a screen

	// JSON and CSV have all rows.
	maxPageRows        = 1000 // of either list of one account, of a cost tag's values, and of the findings' causes
	maxFindingExamples = 10
)

// folded is a list as the page shows it.
type folded[T any] struct {
	First, Rest []T
	NotShown    int
}

func fold[T any](list []T, most int) folded[T] {
	shown := list[:min(len(list), most)]
	if len(shown) <= rowsInView+5 { // a fold is not worth a few rows
		return folded[T]{First: shown}
	}
	return folded[T]{shown[:rowsInView], shown[rowsInView:], len(list) - len(shown)}
}

// page is a report as the template needs it.
type page struct {
	*Report
	Causes      []Cause
	Tags        []tagTable
	AccountRows folded[Account]
	Overview    section   // with several accounts, only the first rows
	PerAccount  []section // empty for one account
	FindingRows folded[findingRow]
}

type tagTable struct {
	Key    string
	Values folded[TagValue]
}

// section is some clusters, and their two lists.
type section struct {
	Account
	Clusters   folded[Cluster]
	Leftovers  folded[Idle]
	UnusedRows folded[Idle]
}

// findingRow is the findings that have one code and message, in any account and region.
type findingRow struct {
	resource.Problem
	Count    int
	Examples []string
}

func (r *Report) page() page {
	p := page{Report: r, Causes: Causes(r.Scope.Unread), AccountRows: fold(r.Accounts, len(r.Accounts)), FindingRows: fold(r.findingRows(), maxPageRows)}
	for _, key := range r.Labels {
		if len(r.ByTag[key]) > 0 {
			p.Tags = append(p.Tags, tagTable{key, fold(r.ByTag[key], maxPageRows)})
		}
	}
	if len(r.Accounts) <= 1 {
		p.Overview = section{Account{}, fold(r.Clusters, len(r.Clusters)), fold(r.Leftovers, maxPageRows), fold(r.Unused, maxPageRows)}
		return p
	}
	p.Overview = section{Account{}, fold(r.Clusters, rowsInView), fold(r.Leftovers, rowsInView), fold(r.Unused, rowsInView)}
	for _, a := range r.Accounts {
		clusters := slices.DeleteFunc(slices.Clone(r.Clusters), func(c Cluster) bool { return c.Account != a.Account })
		own := func(list []Idle) folded[Idle] {
			return fold(slices.DeleteFunc(slices.Clone(list), func(l Idle) bool { return l.Account != a.Account }), maxPageRows)
		}
		p.PerAccount = append(p.PerAccount, section{a, fold(clusters, len(clusters)), own(r.Leftovers), own(r.Unused)})
	}
	return p
}

func (r *Report) findingRows() (rows []findingRow) {
	cause := func(f report.Finding) resource.Problem { return resource.Problem{Code: f.Code, Message: f.Message} }
	for _, group := range report.GroupBy(r.findingsBesideCauses(), cause) {
		row := findingRow{Problem: cause(group[0]), Count: len(group)}
		for _, f := range group {
			example := ShortID(f.Resource)
			if len(r.Accounts) > 1 && f.Account != "" && f.Resource != f.Account {
				example += " (" + f.Account + ")"
			}
			if len(row.Examples) < maxFindingExamples && !slices.Contains(row.Examples, example) {
				row.Examples = append(row.Examples, example)
			}
		}
		rows = append(rows, row)
	}
	slices.SortStableFunc(rows, func(a, b findingRow) int { return cmp.Compare(b.Count, a.Count) })
	return rows
}

// bar has the widths of a bar's parts, in percent of its track.
type bar struct{ Gap, Unknown, Done string }

func barOf(gap, unknown, done Amount, full float64) bar {
	width := func(part Amount) string { return fmt.Sprintf("%.2f", 100*part.Sum/cmp.Or(full, 1)) }
	return bar{width(gap), width(unknown), width(done)}
}

// WriteHTML prints the report as one page, which needs no network and no script.
func (r *Report) WriteHTML(out io.Writer) error {
	var largest float64
	for _, c := range r.Clusters {
		largest = max(largest, c.Monthly.Sum)
	}
	t, err := template.New("page").Funcs(template.FuncMap{
		"text": text.Safe, "count": text.Count, "money": r.Money, "headline": r.headline, "sprintf": text.Sprintf,
		"shortID": ShortID, "clusterName": ClusterName, "terms": r.Terms, "promise": r.Promise,
		"words":      func(s string) []string { return strings.Split(text.Safe(s), " ") },
		"hasHyphen":  func(s string) bool { return strings.Contains(s, "-") },
		"hasBars":    func() bool { return r.Total.AllocatedShare != nil },
		"totalBar":   func() bar { return barOf(r.Total.Unallocated, r.Total.Unknown, r.Total.Allocated, r.Total.Monthly.Sum) },
		"clusterBar": func(c Cluster) bar { return barOf(c.Unallocated, c.Unknown, c.Allocated, largest) },
		"valueBar": func(v TagValue) bar {
			if v.Unread {
				return barOf(Amount{}, v.Monthly, Amount{}, r.Total.Monthly.Sum)
			}
			if v.Value == "" || v.Allowed != nil {
				return barOf(v.Monthly, Amount{}, Amount{}, r.Total.Monthly.Sum)
			}
			return barOf(Amount{}, Amount{}, v.Monthly, r.Total.Monthly.Sum)
		},
	}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	w := bufio.NewWriter(out)
	return cmp.Or(t.Execute(w, r.page()), w.Flush())
}
