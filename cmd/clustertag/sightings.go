package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/tagger"
	"github.com/clustertag/clustertag/pkg/text"
)

// maxNamedRows is how many rows of one table get a notice of their own.
const maxNamedRows = 100

// sightings gathers what a run saw in which places, to find the names that match nothing.
type sightings struct {
	seen     map[config.TableMatch]bool // each cluster and namespace, with and without what it is in
	isListed map[resource.Place]bool    // all instances of the place were read
	// hasNamespaces says whether all that can have a namespace and is labelled was read. It is empty if no such kind is labelled.
	hasNamespaces map[resource.Place]bool
	organization  map[string]bool // its accounts; nil unless they were listed
}

func newSightings(places []resource.Place, isWholeOrganization bool) *sightings {
	c := &sightings{seen: map[config.TableMatch]bool{}, isListed: map[resource.Place]bool{}, hasNamespaces: map[resource.Place]bool{}}
	if isWholeOrganization {
		c.organization = map[string]bool{}
		for _, at := range places {
			c.organization[at.Account] = true
		}
	}
	return c
}

func (c *sightings) add(at resource.Place, notes plan.Notes) {
	for _, cluster := range notes.Clusters {
		for _, m := range rowsFor(at, cluster) {
			c.seen[m] = true
		}
	}
	for namespace := range notes.Namespaces {
		for _, m := range append(rowsFor(at, namespace.Cluster), rowsFor(at, "")...) {
			m.Namespace = namespace.Name
			c.seen[m] = true
		}
	}
}

// addEnd notes how far a place was read. unlisted has the kinds that could not be listed.
func (c *sightings) addEnd(at resource.Place, cfg *config.Config, wasOpened bool, unlisted tagger.Unlisted) {
	c.isListed[at] = wasOpened && unlisted[resource.Instance] == nil
	if slices.Contains(cfg.Resources, resource.Volume.Spec().Option) || cfg.WritesTo(resource.LoadBalancer) {
		c.hasNamespaces[at] = wasOpened && cmp.Or(unlisted[resource.Volume], unlisted[resource.LoadBalancer], unlisted[resource.TargetGroup]) == nil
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

// wereRead returns the matches of the rows that are for a place which was read.
func wereRead(places map[resource.Place]bool) map[config.TableMatch]bool {
	rows := map[config.TableMatch]bool{}
	for at, wasRead := range places {
		for _, m := range rowsFor(at, "") {
			rows[m] = rows[m] || wasRead
		}
	}
	return rows
}

// unseenRows returns a notice for each row whose account, cluster or namespace was looked for and not seen.
func (c *sightings) unseenRows(t *config.Table) (notices []string) {
	clustersRead, namespacesRead := wereRead(c.isListed), wereRead(c.hasNamespaces)
	for _, row := range slices.CompactFunc(t.Cells(), func(a, b config.TableCell) bool { return a.Line == b.Line }) {
		place := config.TableMatch{Account: row.Account, Region: row.Region}
		cluster, namespace := place, place
		cluster.Cluster, namespace.Cluster, namespace.Namespace = row.Cluster, row.Cluster, row.Namespace
		where := "in the regions that were read"
		if row.Account != "" {
			where += " of the account " + row.Account
		}
		var notice string
		switch {
		case row.Account != "" && c.organization != nil && !c.organization[row.Account]:
			notice = "the organization has no active account " + row.Account
		case row.Cluster != "" && clustersRead[place] && !c.seen[cluster]:
			notice = fmt.Sprintf("no cluster named %q was seen %s", row.Cluster, where)
		case row.Namespace == "" || !namespacesRead[place] || c.seen[namespace]:
			continue
		case row.Cluster != "":
			notice = fmt.Sprintf("no resource of the cluster %q was seen with the namespace %q %s", row.Cluster, row.Namespace, where)
		default:
			notice = fmt.Sprintf("no resource was seen with the namespace %q %s", row.Namespace, where)
		}
		notices = append(notices, fmt.Sprintf("%s:%d: %s", t.File, row.Line, notice))
	}
	if more := len(notices) - maxNamedRows; more > 0 {
		notices = append(notices[:maxNamedRows], fmt.Sprintf("%s: nothing was seen for %s either", t.File, text.Count(more, "further row")))
	}
	return notices
}
