package cloud

import (
	"context"

	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/resource"
)

// resourceDriver is the driver of a kind in the setting "resources".
type resourceDriver interface {
	driver
	// all visits every resource of the kind, a page at a time.
	all(ctx context.Context, r *Region, visit func([]plan.Resource)) *resource.Problem
	// byID visits those that exist, and returns the problem of each id that could not be looked up.
	byID(ctx context.Context, r *Region, ids []string, visit func([]plan.Resource)) map[string]*resource.Problem
}

// AllResources visits, a page at a time, every resource of a kind in the setting "resources".
// Persistent volumes are read as volumes.
func (r *Region) AllResources(ctx context.Context, t resource.Kind, visit func([]plan.Resource)) *resource.Problem {
	if d, ok := drivers[t.Spec()].(resourceDriver); ok {
		return d.all(ctx, r, visit)
	}
	return unsupported(t)
}

// Resources returns an entry for each id of such a kind, with Unread set if it was not read.
func (r *Region) Resources(ctx context.Context, t resource.Kind, ids []string) map[string]plan.Resource {
	found := map[string]plan.Resource{}
	d, ok := drivers[t.Spec()].(resourceDriver)
	if !ok {
		return fillIn(found, ids, func(id string) plan.Resource { return plan.Resource{Type: t, ID: id, Unread: unsupported(t)} })
	}
	all := map[string]plan.Resource{}
	unread := d.byID(ctx, r, ids, func(page []plan.Resource) {
		for _, res := range page {
			all[res.ID] = res
		}
	})
	// If a filter matches more than was asked for, the extra resources must not be tagged.
	return fillIn(found, ids, func(id string) plan.Resource {
		if res, ok := all[id]; ok {
			return res
		}
		return plan.Resource{Type: t, ID: id, Unread: problemOrMissing(unread[id], string(t))}
	})
}

// currentTagsOf is the method tags of a resourceDriver.
func currentTagsOf(ctx context.Context, r *Region, k *resource.Spec, ids []string) map[string]CurrentTags {
	found := r.Resources(ctx, k.Kind, ids)
	return fillIn(map[string]CurrentTags{}, ids, func(id string) CurrentTags { return CurrentTags{Tags: found[id].Tags, Unread: found[id].Unread} })
}
