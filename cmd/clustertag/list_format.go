package main

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"strconv"
	"text/tabwriter"

	"github.com/clustertag/clustertag/internal/safe"
)

func (l *listing) writeCSV(w io.Writer) error {
	rows := [][]string{{"account", "region", "resource", "type", "cluster", "ownership", "missing", "unattached", "sizeGiB"}}
	for _, r := range l.Resources {
		row := []string{r.Account, r.Region, r.Resource, string(r.Type), r.Cluster, r.Ownership, r.Missing.String(), strconv.FormatBool(r.Unattached), ""}
		if r.Unattached {
			row[len(row)-1] = strconv.Itoa(int(r.SizeGiB))
		}
		for i, cell := range row {
			row[i] = safe.Cell(cell)
		}
		rows = append(rows, row)
	}
	return csv.NewWriter(w).WriteAll(rows)
}

func (l *listing) writeText(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for rest := l.Resources; len(rest) > 0; {
		first, n := rest[0], 1
		for n < len(rest) && rest[n].Cluster == first.Cluster && rest[n].Account == first.Account && rest[n].Region == first.Region {
			n++
		}
		printRow(table, fmt.Sprintf("Cluster %s (%s, %s): %s", first.Cluster, first.Account, first.Region, clusterSummary(rest[:n])))
		for _, r := range rest[:n] {
			state := "complete"
			if r.Unattached {
				state = fmt.Sprintf("unattached, %d GiB", r.SizeGiB)
			} else if len(r.Missing) > 0 {
				state = "lacks " + r.Missing.String()
			}
			printRow(table, "  "+string(r.Type), r.Resource, cmp.Or(r.Ownership, "-"), state)
		}
		printRow(table)
		rest = rest[n:]
	}
	return table.Flush()
}

func clusterSummary(cluster []listedResource) string {
	var members, complete, unattached, size int
	for _, r := range cluster {
		if r.Unattached {
			unattached, size = unattached+1, size+int(r.SizeGiB)
			continue
		}
		if members++; len(r.Missing) == 0 {
			complete++
		}
	}
	s := "nothing running"
	if members > 0 {
		s = fmt.Sprintf("%d of %d fully tagged (%d%%)", complete, members, 100*complete/members)
	}
	if unattached > 0 {
		s += fmt.Sprintf(", %s (%d GiB)", count(unattached, "unattached volume"), size)
	}
	return s
}

func (l *listing) writeNextStep(w io.Writer, changes int) error {
	next := "A sweep would change nothing."
	if changes > 0 {
		next = fmt.Sprintf(`"clustertag sweep --yes" would tag %d of them.`, changes)
	}
	_, err := fmt.Fprintf(w, "%s listed. %s\n", count(len(l.Resources), "resource"), next)
	return err
}
