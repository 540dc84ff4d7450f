package main

import (
	"fmt"
	"slices"

	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/tagger"
	"github.com/clustertag/clustertag/pkg/text"
)

// maxNamedRows is how many rows of one table get a notice of their own.
const maxNamedRows = 100

// seenClusters gathers which clusters a sweep saw in which places, to find the rows of a table that match nothing.
type seenClusters struct {
	seen     map[config.TableMatch]bool // each cluster, with and without its account and its region
	isListed map[resource.Place]bool    // all instances of the place were read
}

func (c *seenClusters) add(s tagger.Step) {
	if s.Inventory == nil {
		return
	}
	if c.seen == nil {
		c.seen, c.isListed = map[config.TableMatch]bool{}, map[resource.Place]bool{}
	}
	listedSoFar, known := c.isListed[s.Place]
	c.isListed[s.Place] = (listedSoFar || !known) && s.Unread[resource.Instance] == nil
	for _, cluster := range s.Plan.Clusters {
		for _, m := range rowsFor(s.Place, cluster) {
			c.seen[m] = true
		}
	}
}

func rowsFor(at resource.Place, cluster string) []config.TableMatch {
	return []config.TableMatch{
		{Cluster: cluster}, {Account: at.Account, Cluster: cluster},
		{Region: at.Region, Cluster: cluster}, {Account: at.Account, Region: at.Region, Cluster: cluster},
	}
}

// unseenRows returns a notice for each row that is for a place that was read, and whose cluster was not seen there.
func (c *seenClusters) unseenRows(t *config.Table) (notices []string) {
	wasRead := map[config.TableMatch]bool{}
	for at, isListed := range c.isListed {
		for _, m := range rowsFor(at, "") {
			wasRead[m] = wasRead[m] || isListed
		}
	}
	rows := slices.CompactFunc(t.Cells(), func(a, b config.TableCell) bool { return a.Line == b.Line })
	for _, row := range rows {
		place := config.TableMatch{Account: row.Account, Region: row.Region}
		cluster := config.TableMatch{Account: row.Account, Region: row.Region, Cluster: row.Cluster}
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
		notices = append(notices[:maxNamedRows], fmt.Sprintf("%s: nor was the cluster of %s", t.File, text.Count(more, "further row")))
	}
	return notices
}
