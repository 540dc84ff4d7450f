package cloud

import (
	"context"

	"github.com/clustertag/clustertag/internal/kind"
	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/tags"
)

// CurrentTags is what a resource is tagged with now.
type CurrentTags struct {
	Tags        tags.Set
	Propagating []string // on a group, the keys that have PropagateAtLaunch
	Unread      *plan.Problem
}

// Tags returns an entry for each id, with Unread set if it was not read.
func (r *Region) Tags(ctx context.Context, t plan.Type, ids []string) map[string]CurrentTags {
	if d, ok := drivers[kind.Named(t)]; ok {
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

func unsupported(t plan.Type) *plan.Problem {
	return &plan.Problem{Code: plan.Failed, Message: kind.Unsupported(string(t)).Error()}
}
