package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/text"
)

// maxNamedRows is how many rows of one table get a notice of their own.
const maxNamedRows = 100

// sightings gathers which clusters a run saw in which places, to find the names that match nothing.
type sightings struct {
	seen     map[config.TableMatch]bool // each cluster, with and without its account and its region
	isListed map[resource.Place]bool    // all instances of the place were read
}

func newSightings() *sightings {
	return &sightings{map[config.TableMatch]bool{}, map[resource.Place]bool{}}
}

func (c *sightings) add(at resource.Place, clusters []string) {
	for _, cluster := range clusters {
		for _, m := range rowsFor(at, cluster) {
			c.seen[m] = true
		}
	}
}

// noticeUnseen tells a mistyped cluster name from a cluster that lacks nothing. only is the value of --cluster.
func (a *app) noticeUnseen(cfg *config.Config, only string, c *sightings) {
	var seen []string
	for m := range c.seen {
		seen = append(seen, m.Cluster)
	}
	slices.Sort(seen)
	others := "; the clusters seen were: " + cmp.Or(strings.Join(slices.Compact(slices.Clone(seen)), ", "), "none")
	switch {
	case only != "" && !slices.Contains(seen, only):
		a.notice(fmt.Sprintf("no cluster named %q was seen%s", only, others))
	case only != "" && !cfg.Covers(only):
		a.notice(fmt.Sprintf(`the setting "clusters" leaves out the cluster %q`, only))
	case len(cfg.Clusters) > 0 && !slices.ContainsFunc(seen, cfg.Covers):
		a.notice(`no cluster that matches the setting "clusters" was seen` + others)
	}
	for _, t := range cfg.Tables {
		for _, notice := range c.unseenRows(t) {
			a.notice(notice)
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
func (c *sightings) unseenRows(t *config.Table) (notices []string) {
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
