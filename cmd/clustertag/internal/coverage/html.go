package coverage

import (
	"bufio"
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"io"

	"github.com/clustertag/clustertag/cmd/clustertag/internal/words"
	"github.com/clustertag/clustertag/internal/safe"
)

//go:embed page.html
var pageTemplate string

const (
	rowsInView       = 15   // the rest of a list is folded away
	maxPageLeftovers = 1000 // JSON and CSV have them all
)

// folded is a list as the page shows it.
type folded[T any] struct{ First, Rest []T }

func fold[T any](list []T) folded[T] {
	if len(list) <= rowsInView+5 { // a fold is not worth a few rows
		return folded[T]{First: list}
	}
	return folded[T]{list[:rowsInView], list[rowsInView:]}
}

// bar has the widths of a bar's parts, in percent of its track.
type bar struct{ Unallocated, Unknown, Allocated string }

// WriteHTML prints the report as one page, which needs no network and no script.
func (r *Report) WriteHTML(out io.Writer) error {
	var largest float64
	for _, c := range r.Clusters {
		largest = max(largest, c.Monthly.Sum)
	}
	barOf := func(t Totals, full float64) bar {
		width := func(part float64) string { return fmt.Sprintf("%.2f", 100*part/cmp.Or(full, 1)) }
		return bar{width(t.Unallocated.Sum), width(t.Unknown.Sum), width(t.Allocated().Sum)}
	}
	page, err := template.New("page").Funcs(template.FuncMap{
		"text": safe.Text, "count": words.Count, "money": r.Money, "headline": r.headline, "sprintf": words.Sprintf, "shortID": ShortID,
		"totalBar":   func() bar { return barOf(r.Total, r.Total.Monthly.Sum) },
		"clusterBar": func(c Cluster) bar { return barOf(c.Totals, largest) },
	}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	shown := min(len(r.Leftovers), maxPageLeftovers)
	w := bufio.NewWriter(out)
	return cmp.Or(page.Execute(w, struct {
		*Report
		Gaps              folded[string]
		ClusterRows       folded[Cluster]
		AccountRows       folded[Account]
		LeftoverRows      folded[Leftover]
		LeftoversNotShown int
	}{r, fold(GapLines(r.Scope.Unread)), fold(r.Clusters), fold(r.Accounts), fold(r.Leftovers[:shown]), len(r.Leftovers) - shown}), w.Flush())
}
