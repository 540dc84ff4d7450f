package tagger

import (
	"context"
	"slices"

	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/resource"
)

// Untag removes the own tags in the places, from every kind of resource, whatever the settings say. It reads
// the records, and undoes what they say was written. clusters and keys are empty, or the only ones to work on.
func (t *Tagger) Untag(ctx context.Context, places []resource.Place, clusters, keys []string) report.Report {
	reader := *t
	reader.Config = config.Config{
		DryRun: t.Config.DryRun, ExcludeAccounts: t.Config.ExcludeAccounts, Adopt: t.Config.Adopt, NoRecord: true,
		Volumes: config.LaunchedVolumes, TagGroups: true, TagFleets: true, Resources: resource.Options(),
	}
	// A resource whose cluster is not known is in no scope that names clusters.
	isInScope := func(cluster string) bool {
		return (cluster != "" || len(t.Config.Clusters) == 0) && t.Config.Covers(cluster) && (len(clusters) == 0 || slices.Contains(clusters, cluster))
	}
	r := report.New(t.Writes())
	reader.inEach(places, func(s Step) { r.Merge(s.Report) }, func(j *job) {
		read := j.readAll(ctx)
		s := j.newStep()
		s.Report.Findings = read.unreadFindings()
		j.emit(s)
		if read.Problem == nil {
			j.undoOpened(ctx, recordedChanges(&read, isInScope, keys))
		}
	})
	return r
}

// unreadFindings returns the findings that say that something may have been missed.
func (r *Reading) unreadFindings() []report.Finding {
	return slices.DeleteFunc(r.Findings(), func(f report.Finding) bool {
		return f.Resource != r.Account && f.Code != resource.Denied && f.Code != resource.Failed
	})
}

// recordedChanges returns, for each resource with a record, a change that would have written its own tags.
func recordedChanges(read *Reading, isInScope func(cluster string) bool, keys []string) histories {
	h, decisions := histories{}, read.Plan.ByRef()
	for _, k := range resource.Tagged {
		for _, r := range read.Inventory.All(k.Kind) {
			if !r.Tags.Has(resource.RecordKey) || r.Tags.HasLaterRecord() {
				continue
			}
			c := report.Change{Account: read.Account, Region: read.Region, Resource: r.ID, Type: r.Kind, Cluster: clusterOf(r, decisions[r.Ref]), Tags: ownTagsAmong(r.Tags, keys)}
			if isInScope(c.Cluster) && len(c.Tags) > 0 {
				h[r.Ref] = []report.Change{c}
			}
		}
	}
	return h
}

// clusterOf returns the one cluster that a resource is in or names, or "".
func clusterOf(r *resource.Resource, d plan.Decision) string {
	named, _ := r.Kind.Spec().ClustersOf(r.Tags)
	if len(named) == 0 {
		named = d.Named
	}
	if d.Cluster == "" && len(named) == 1 {
		return named[0]
	}
	return d.Cluster
}

// ownTagsAmong returns the own tags that have one of the keys, or all for no keys. If none would be left, it adds the record.
func ownTagsAmong(current resource.Tags, keys []string) (chosen resource.Tags) {
	own := current.Own()
	for key := range own {
		if len(keys) == 0 || slices.Contains(keys, key) {
			chosen = chosen.With(key, current[key])
		}
	}
	if len(chosen) == len(own) && (len(chosen) > 0 || len(keys) == 0) {
		chosen = chosen.With(resource.RecordKey, current[resource.RecordKey])
	}
	return chosen
}
