package coverage

import (
	"cmp"
	"io"
	"strconv"
	"strings"

	"github.com/clustertag/clustertag/pkg/text"
)

// csvRow is one line of the one table. Its level says what it is about, and so which cells are filled in.
type csvRow struct {
	level                                         string
	account, accountName, region, cluster, status string
	totals                                        *Totals
	resources, monthly, unallocated               string
	leftover                                      Leftover
	note                                          string
	tag, value, allowed                           string
}

var csvHeader = []string{
	"level", "account", "accountName", "region", "cluster", "status", "resources", "complete", "unpriced", "allocatedShare",
	"monthly", "unallocated", "unknown", "leftover", "currency", "resource", "type", "sizeGiB", "ageDays", "claim", "note",
	"tag", "value", "allowed",
}

// WriteCSV prints the report as one table. A price that is unknown is an empty cell.
func (r *Report) WriteCSV(out io.Writer) error {
	var rows []csvRow
	for _, warning := range r.Warnings {
		rows = append(rows, csvRow{level: "warning", note: warning})
	}
	for _, c := range r.Clusters {
		rows = append(rows, csvRow{level: "cluster", account: c.Account, accountName: c.AccountName, region: c.Region, cluster: c.Cluster, status: c.Status, totals: &c.Totals})
	}
	for _, a := range r.Accounts {
		rows = append(rows, csvRow{level: "account", account: a.Account, accountName: a.Name, totals: &a.Totals})
	}
	rows = append(rows, csvRow{level: "total", totals: &r.Total, note: strings.Join(strings.Fields(strings.Join(r.notes(), " ")), " ")})
	for _, key := range r.Labels {
		for _, v := range r.ByTag[key] {
			row := csvRow{level: "tag", tag: key, value: v.Value, resources: strconv.Itoa(v.Resources), monthly: csvMoney(v.Monthly)}
			if v.Value != "" {
				row.allowed = strconv.FormatBool(v.Allowed == nil)
			}
			rows = append(rows, row)
		}
	}
	for _, g := range r.Scope.Unread {
		rows = append(rows, csvRow{level: "unread", account: g.Account, region: g.Region, note: g.What() + ": " + g.Reason})
	}
	for _, l := range r.Leftovers {
		rows = append(rows, csvRow{level: "leftover", account: l.Account, accountName: l.AccountName, region: l.Region, cluster: l.Cluster, monthly: csvMoney(l.Monthly), leftover: l, note: l.Why()})
	}
	for _, s := range r.Suggestions {
		row := csvRow{level: "suggestion", resources: strconv.Itoa(s.Resources), unallocated: csvMoney(s.Unallocated), note: s.Action}
		if s.Monthly != nil {
			row.monthly = csvMoney(*s.Monthly)
		}
		rows = append(rows, row)
	}
	table := [][]string{csvHeader}
	for _, row := range rows {
		table = append(table, row.cells(r.Currency))
	}
	return text.WriteCSV(out, table)
}

func (row csvRow) cells(currency string) []string {
	var complete, unpriced, share, unknown, leftover, size, age string
	if t := row.totals; t != nil {
		row.resources, complete, unpriced = strconv.Itoa(t.Resources), strconv.Itoa(t.Complete), strconv.Itoa(t.Unpriced)
		row.monthly, row.unallocated, unknown, leftover = csvMoney(t.Monthly), csvMoney(t.Unallocated), csvMoney(t.Unknown), csvMoney(t.Leftover)
		if t.AllocatedShare != nil {
			share = strconv.FormatFloat(*t.AllocatedShare, 'f', -1, 64)
		}
		if t.Partial {
			row.note = cmp.Or(row.note, "not everything could be read")
		}
	}
	l := row.leftover
	if l.SizeGiB > 0 {
		size = strconv.Itoa(int(l.SizeGiB))
	}
	if l.AgeDays != nil {
		age = strconv.Itoa(*l.AgeDays)
	}
	return []string{
		row.level, row.account, row.accountName, row.region, row.cluster, row.status, row.resources, complete, unpriced, share,
		row.monthly, row.unallocated, unknown, leftover, currency, l.Resource, string(l.Type), size, age, l.ClaimName(), row.note,
		row.tag, row.value, row.allowed,
	}
}

func csvMoney(a Amount) string {
	if a.IsUnknown() {
		return ""
	}
	return strconv.FormatFloat(a.Sum, 'f', 2, 64)
}
