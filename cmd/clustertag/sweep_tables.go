package main

import (
	"fmt"
	"slices"

	"github.com/clustertag/clustertag/cmd/clustertag/internal/words"
	"github.com/clustertag/clustertag/internal/table"
	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/tagger"
)

// maxNamedRows is how many rows of one table get a notice of their own.
const maxNamedRows = 100

// seenClusters gathers which clusters a sweep saw in which places, to find the rows of a table that match nothing.
type seenClusters struct {
	seen     map[table.Match]bool  // each cluster, with and without its account and its region
	isListed map[tagger.Place]bool // all instances of the place were read
}

func (c *seenClusters) add(s tagger.Step) {
	if s.Inventory == nil {
		return
	}
	if c.seen == nil {
		c.seen, c.isListed = map[table.Match]bool{}, map[tagger.Place]bool{}
	}
	listedSoFar, known := c.isListed[s.Place]
	c.isListed[s.Place] = (listedSoFar || !known) && s.Unread[plan.TypeInstance] == nil
	for _, cluster := range s.Plan.Clusters {
		for _, m := range rowsFor(s.Place, cluster) {
			c.seen[m] = true
		}
	}
}

func rowsFor(at tagger.Place, cluster string) []table.Match {
	return []table.Match{
		{Cluster: cluster}, {Account: at.Account, Cluster: cluster},
		{Region: at.Region, Cluster: cluster}, {Account: at.Account, Region: at.Region, Cluster: cluster},
	}
}

// unseenRows returns a notice for each row that is for a place that was read, and whose cluster was not seen there.
func (c *seenClusters) unseenRows(t *table.Table) (notices []string) {
	wasRead := map[table.Match]bool{}
	for at, isListed := range c.isListed {
		for _, m := range rowsFor(at, "") {
			wasRead[m] = wasRead[m] || isListed
		}
	}
	rows := slices.CompactFunc(t.Cells(), func(a, b table.Cell) bool { return a.Line == b.Line })
	for _, row := range rows {
		place := table.Match{Account: row.Account, Region: row.Region}
		cluster := table.Match{Account: row.Account, Region: row.Region, Cluster: row.Cluster}
		if row.Cluster == "" || !wasRead[place] || c.seen[cluster] {
			continue
		}
		where := "in the regions that were read"
		if row.Account != "" {
			where += " of the account " + row.Account
		}
		notices = append(notices, fmt.Sprintf("%s:%d: no cluster named %q was seen %s", t.File, row.Line, row.Cluster, where))
	}
	if more := len(notices) - maxNamedRows; more > 0 {
		notices = append(notices[:maxNamedRows], fmt.Sprintf("%s: nor was the cluster of %s", t.File, words.Count(more, "further row")))
	}
	return notices
}
