package coverage

import (
	"io"
	"maps"
	"strconv"
	"strings"

	"github.com/clustertag/clustertag/pkg/text"
)

// cells is one line of the one table, by column. Its level says what it is about, and so which cells are filled in.
type cells map[string]string

var csvHeader = []string{
	"level", "account", "accountName", "region", "cluster", "status", "resources", "complete", "unpriced", "allocatedShare",
	"monthly", "unallocated", "unknown", "leftover", "currency", "resource", "type", "sizeGiB", "ageDays", "claim", "note",
	"tag", "value", "allowed", "unused", "unpricedUnallocated", "reason", "created", "moved",
}

// WriteCSV prints the report as one table. A price that is unknown is an empty cell.
func (r *Report) WriteCSV(out io.Writer) error {
	table := [][]string{csvHeader}
	add := func(level string, parts ...cells) {
		all := cells{"level": level, "currency": r.Currency}
		for _, part := range parts {
			maps.Copy(all, part)
		}
		line := make([]string, len(csvHeader))
		for i, column := range csvHeader {
			line[i] = all[column]
		}
		table = append(table, line)
	}
	for _, warning := range r.Warnings {
		add("warning", cells{"note": warning})
	}
	for _, c := range r.Clusters {
		add("cluster", c.Location.cells(), c.Totals.cells(), cells{"status": c.Status})
	}
	for _, a := range r.Accounts {
		add("account", a.cells(), cells{"account": a.Account, "accountName": a.Name, "status": a.Status()})
	}
	add("total", r.Total.cells(), cells{"note": strings.Join(r.notes(), " ")})
	for _, key := range r.Labels {
		for _, v := range r.ByTag[key] {
			c := cells{"tag": key, "value": v.Value, "resources": strconv.Itoa(v.Resources), "monthly": csvMoney(v.Monthly)}
			if v.Value != "" {
				c["allowed"] = strconv.FormatBool(v.Allowed == nil)
			}
			if v.Unread {
				c["note"] = "the tags of these resources could not be read"
			}
			add("tag", c)
		}
	}
	for _, g := range r.Scope.Unread {
		add("unread", cells{"account": g.Account, "region": g.Region, "note": g.What() + ": " + g.Reason})
	}
	for _, l := range r.Leftovers {
		add("leftover", l.Location.cells(), l.cells(), cells{"note": l.Why() + ". " + leftoversNote})
	}
	for _, l := range r.Unused {
		add("unused", l.Location.cells(), l.cells(), cells{"note": l.Why() + ". " + unusedNote})
	}
	for _, s := range r.Suggestions {
		c := cells{"resources": strconv.Itoa(s.Resources), "unallocated": csvMoney(s.Unallocated), "note": s.Action}
		if s.Monthly != nil {
			c["monthly"] = csvMoney(*s.Monthly)
		}
		if s.Moved != nil {
			c["moved"] = csvMoney(*s.Moved)
		}
		add("suggestion", c)
	}
	return text.WriteCSV(out, table)
}

func (l Location) cells() cells {
	return cells{"account": l.Account, "accountName": l.AccountName, "region": l.Region, "cluster": l.Cluster}
}

func (t Totals) cells() cells {
	c := cells{
		"resources": strconv.Itoa(t.Resources), "complete": strconv.Itoa(t.Complete), "unpriced": strconv.Itoa(t.Unpriced),
		"monthly": csvMoney(t.Monthly), "unallocated": csvMoney(t.Unallocated), "unknown": csvMoney(t.Unknown), "leftover": csvMoney(t.Leftover),
		"unused": csvMoney(t.Unused), "unpricedUnallocated": strconv.Itoa(t.UnpricedUnallocated),
	}
	if t.AllocatedShare != nil {
		c["allocatedShare"] = strconv.FormatFloat(*t.AllocatedShare, 'f', -1, 64)
	}
	if t.Partial {
		c["note"] = "not everything could be read"
	}
	return c
}

func (l Idle) cells() cells {
	c := cells{"resource": l.Resource, "type": string(l.Type), "monthly": csvMoney(l.Monthly), "claim": l.ClaimName(), "reason": l.Reason, "created": l.Created}
	if l.SizeGiB > 0 {
		c["sizeGiB"] = strconv.Itoa(int(l.SizeGiB))
	}
	if l.AgeDays != nil {
		c["ageDays"] = strconv.Itoa(*l.AgeDays)
	}
	return c
}

func csvMoney(a Amount) string {
	if a.IsUnknown() {
		return ""
	}
	return strconv.FormatFloat(a.Sum, 'f', 2, 64)
}
