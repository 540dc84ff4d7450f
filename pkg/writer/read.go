package writer

import (
	"context"

	"github.com/clustertag/clustertag/pkg/resource"
)

// Read uses the Writer's search for a read by ids, because one bad id fails a whole read, as it fails a whole write.
// All of the ids are in one class.
type Read struct {
	Call       func(ids []string) Answer // several run at once
	MaxIDs     int
	Exhaustive bool
}

// Run reads the ids. It returns the reason for each id that was not read.
func (r Read) Run(ctx context.Context, ids []string) map[string]Refusal {
	const key = "read"
	k := &resource.Spec{MaxBatch: r.MaxIDs, MaxTags: 1}
	writes := make([]*Write, len(ids))
	for i, id := range ids {
		writes[i] = &Write{Resource: id, Kind: k, Tags: resource.Tags{key: ""}}
	}
	w := Writer{Exhaustive: r.Exhaustive, Prepare: func(_ context.Context, some []*Write, _ resource.Tags) (Send, error) {
		return func() Answer { return r.Call(IDs(some)) }, nil
	}}
	w.Apply(ctx, writes)
	unread := map[string]Refusal{}
	for _, write := range writes {
		if refusal, ok := write.Refusals[key]; ok {
			unread[write.Resource] = refusal
		}
	}
	return unread
}

// IDs returns the resource of each write.
func IDs(writes []*Write) (ids []string) {
	for _, w := range writes {
		ids = append(ids, w.Resource)
	}
	return ids
}
