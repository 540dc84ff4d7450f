package cloud

import (
	"context"
	"fmt"
	"slices"

	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/tags"
)

const (
	idsPerWrite       = 1000
	groupTagsPerWrite = 25
)

// Write is a set of tags for one resource.
type Write struct {
	Resource  string
	Type      plan.Type
	Tags      tags.Set
	Propagate []string // on a group, the keys that get PropagateAtLaunch

	// Refused is filled in with the problem of each key that was not written.
	Refused map[string]*plan.Problem
}

// Writer writes to one Region. It remembers what was refused, so that a blanket
// denial costs a handful of calls; use one for a run, and no longer.
type Writer struct {
	region   *Region
	remove   bool
	scopes   map[string]*scope
	refusals int   // of single resources
	accepted bool  // some call succeeded
	failures int   // in a row, of the kind that may pass
	failure  error // the last of those
}

// Writer returns a Writer that creates tags.
func (r *Region) Writer() *Writer { return &Writer{region: r, scopes: map[string]*scope{}} }

// Remover returns a Writer that deletes tags, each only if it has the given value.
func (r *Region) Remover() *Writer {
	w := r.Writer()
	w.remove = true
	return w
}

// Apply makes the writes, with one call for up to 1,000 resources that get equal
// tags. Every key that is not in a Write's Refused afterwards was written.
func (w *Writer) Apply(ctx context.Context, writes []*Write) {
	var order []string
	batches := map[string][]*Write{}
	for _, write := range writes {
		if len(write.Tags) == 0 {
			continue // to DeleteTags, no tags means all of them
		}
		key := fingerprint(write.Tags)
		switch write.Type {
		case plan.TypeGroup:
			key = "group " + write.Resource
		case plan.TypeFleet:
			key = "fleet " + key // a fleet may refuse tags, which must not hold up nodes
		}
		if batches[key] == nil {
			order = append(order, key)
		}
		batches[key] = append(batches[key], write)
	}
	for _, key := range order {
		for batch := range slices.Chunk(batches[key], idsPerWrite) {
			for _, part := range parts(batch[0]) {
				w.writeBatch(ctx, batch, part)
			}
		}
	}
	if !w.accepted {
		sumUp(writes)
	}
}

func fingerprint(s tags.Set) string {
	var b []byte
	for _, key := range s.Keys() {
		b = fmt.Appendf(b, "%q%q", key, s[key])
	}
	return string(b)
}

// parts splits a group's tags into what fits a call, the cluster tags first.
func parts(write *Write) []tags.Set {
	if write.Type != plan.TypeGroup {
		return []tags.Set{write.Tags}
	}
	cluster, labels := split(write.Tags)
	var out []tags.Set
	for keys := range slices.Chunk(append(cluster.Keys(), labels.Keys()...), groupTagsPerWrite) {
		part := tags.Set{}
		for _, key := range keys {
			part[key] = write.Tags[key]
		}
		out = append(out, part)
	}
	return out
}

func split(s tags.Set) (cluster, labels tags.Set) {
	cluster, labels = tags.Set{}, tags.Set{}
	for key, value := range s {
		if tags.IsClusterTag(key) {
			cluster[key] = value
		} else {
			labels[key] = value
		}
	}
	return cluster, labels
}
