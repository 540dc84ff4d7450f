package tagger

import (
	"slices"

	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/writer"
)

// This file keeps an undo or an untag safe, also if only a part of it is accepted.

// orderUndo spares a volume's "shared" while the legacy key remains, as kops would then delete the volume. The record goes with the last of the other tags.
func orderUndo(w *writer.Write) {
	w.After = map[string][]string{}
	key := resource.ClusterKey(w.Current[resource.LegacyKey])
	switch {
	case w.Type != resource.Volume || w.Tags[key] != resource.Shared:
	case w.Tags.Has(resource.LegacyKey):
		w.After[key] = []string{resource.LegacyKey}
	default:
		w.Problems = append(w.Problems, resource.Problem{Code: resource.KeptShared, Message: key + " stays shared, because the volume has " +
			resource.LegacyKey + ", and kops would otherwise delete it with the cluster"})
		delete(w.Tags, key)
		delete(w.Previous, key)
		if !w.Previous.Has(resource.RecordKey) { // it would be removed
			delete(w.Tags, resource.RecordKey)
		}
	}
	if w.Tags.Has(resource.RecordKey) {
		w.After[resource.RecordKey] = slices.DeleteFunc(w.Tags.Keys(), func(k string) bool { return k == resource.RecordKey })
	}
}
