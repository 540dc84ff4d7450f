package cloud

import (
	"context"

	"github.com/clustertag/clustertag/pkg/resource"
)

// CurrentTags is what a resource is tagged with now.
type CurrentTags struct {
	Tags        resource.Tags
	Propagating []string // on a group, the keys that have PropagateAtLaunch
	Unread      *resource.Problem
}

// Tags returns an entry for each id, with Unread set if it was not read.
func (r *Region) Tags(ctx context.Context, t resource.Kind, ids []string) map[string]CurrentTags {
	if d, ok := drivers[t.Spec()]; ok {
		return d.tags(ctx, r, ids)
	}
	return fillIn(map[string]CurrentTags{}, ids, func(string) CurrentTags { return CurrentTags{Unread: unsupported(t)} })
}

// fillIn gives the map an entry for each id that it lacks, and returns it.
func fillIn[T any](found map[string]T, ids []string, entry func(id string) T) map[string]T {
	for _, id := range ids {
		if _, ok := found[id]; !ok {
			found[id] = entry(id)
		}
	}
	return found
}

func unsupported(t resource.Kind) *resource.Problem {
	return &resource.Problem{Code: resource.Failed, Message: resource.Unsupported(string(t)).Error()}
}
