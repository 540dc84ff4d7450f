package coverage

import (
	"bufio"
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"slices"

	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/text"
)

//go:embed page.html
var pageTemplate string

const (
	rowsInView = 15 // the rest of a list is folded away on a screen

	// JSON and CSV have all rows.
	maxPageRows        = 1000 // of the leftovers of one account, of a cost tag's values, and of the findings' causes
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
	FindingRows folded[findingGroup]
}

type tagTable struct {
	Key    string
	Values folded[TagValue]
}

// section is some clusters and leftovers.
type section struct {
	Account
	Clusters  folded[Cluster]
	Leftovers folded[Leftover]
}

// findingGroup is the findings that have one code and message.
type findingGroup struct {
	Code     resource.Code
	Message  string
	Count    int
	Examples []string
}

func (r *Report) page() page {
	p := page{Report: r, Causes: Causes(r.Scope.Unread), AccountRows: fold(r.Accounts, len(r.Accounts)), FindingRows: fold(r.findingGroups(), maxPageRows)}
	for _, key := range r.Labels {
		if len(r.ByTag[key]) > 0 {
			p.Tags = append(p.Tags, tagTable{key, fold(r.ByTag[key], maxPageRows)})
		}
	}
	p.Overview = section{Clusters: fold(r.Clusters, len(r.Clusters)), Leftovers: fold(r.Leftovers, maxPageRows)}
	if len(r.Accounts) <= 1 {
		return p
	}
	p.Overview = section{Clusters: fold(r.Clusters, rowsInView), Leftovers: fold(r.Leftovers, rowsInView)}
	for _, a := range r.Accounts {
		clusters := slices.DeleteFunc(slices.Clone(r.Clusters), func(c Cluster) bool { return c.Account != a.Account })
		leftovers := slices.DeleteFunc(slices.Clone(r.Leftovers), func(l Leftover) bool { return l.Account != a.Account })
		p.PerAccount = append(p.PerAccount, section{a, fold(clusters, len(clusters)), fold(leftovers, maxPageRows)})
	}
	return p
}

func (r *Report) findingGroups() (groups []findingGroup) {
	index := map[resource.Problem]int{}
	for _, f := range r.Findings {
		cause := resource.Problem{Code: f.Code, Message: f.Message}
		if _, seen := index[cause]; !seen {
			index[cause] = len(groups)
			groups = append(groups, findingGroup{Code: f.Code, Message: f.Message})
		}
		g := &groups[index[cause]]
		g.Count++
		example := ShortID(f.Resource)
		if len(r.Accounts) > 1 && f.Account != "" && f.Resource != f.Account {
			example += " (" + f.Account + ")"
		}
		if len(g.Examples) < maxFindingExamples && !slices.Contains(g.Examples, example) {
			g.Examples = append(g.Examples, example)
		}
	}
	slices.SortStableFunc(groups, func(a, b findingGroup) int { return cmp.Compare(b.Count, a.Count) })
	return groups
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
	folds := 0
	t, err := template.New("page").Funcs(template.FuncMap{
		"text": text.Safe, "count": text.Count, "money": r.Money, "headline": r.headline, "sprintf": text.Sprintf,
		"shortID": ShortID, "clusterName": ClusterName, "terms": r.Terms, "promise": r.Promise,
		"nextFold":   func() int { folds++; return folds },
		"totalBar":   func() bar { return barOf(r.Total.Unallocated, r.Total.Unknown, r.Total.Allocated, r.Total.Monthly.Sum) },
		"clusterBar": func(c Cluster) bar { return barOf(c.Unallocated, c.Unknown, c.Allocated, largest) },
		"valueBar": func(v TagValue) bar {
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
