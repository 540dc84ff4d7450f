package cloud

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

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

// sumUp is for a run in which nothing was accepted. If even cluster tags are
// denied, denied labels have the same cause, and need no warning of their own.
func sumUp(writes []*Write) {
	nodes, _ := partition(writes, func(w *Write) bool { return w.Type == plan.TypeInstance || w.Type == plan.TypeVolume })
	var cause *plan.Problem
	for _, write := range nodes {
		for key, problem := range write.Refused {
			if problem.Code == plan.Denied && tags.IsClusterTag(key) {
				cause = problem
			}
		}
	}
	for _, write := range nodes {
		for key, problem := range write.Refused {
			if cause != nil && problem.Code == plan.Denied {
				write.Refused[key] = cause
			}
		}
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

// call makes one call, when its turn comes.
func (w *Writer) call(ctx context.Context, batch []*Write, s tags.Set) error {
	const patience = 3
	if w.failures >= patience {
		return w.failure // the account is throttled or down; more calls would not help
	}
	if err := w.region.wait(ctx); err != nil {
		return err
	}
	// A call that has begun outlives Ctrl-C, so that the report is true to it.
	deadline := time.Now().Add(30 * time.Second)
	if d, ok := ctx.Deadline(); ok && d.Before(deadline) {
		deadline = d
	}
	ctx, cancel := context.WithDeadline(context.WithoutCancel(ctx), deadline)
	defer cancel()

	var err error
	if batch[0].Type == plan.TypeGroup {
		err = w.callAutoScaling(ctx, batch[0], s)
	} else {
		err = w.callEC2(ctx, batch, s)
	}
	if err == nil || refusedForGood(err) {
		w.failures = 0
	} else {
		w.failures, w.failure = w.failures+1, err
	}
	return err
}

func (r *Region) wait(ctx context.Context) error {
	if r.pace == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	turn := r.pace.Reserve()
	select {
	case <-time.After(turn.Delay()):
		return nil
	case <-ctx.Done():
		turn.Cancel()
		return ctx.Err()
	}
}

func (w *Writer) callEC2(ctx context.Context, batch []*Write, s tags.Set) (err error) {
	var list []types.Tag
	for _, key := range s.Keys() {
		list = append(list, types.Tag{Key: aws.String(key), Value: aws.String(s[key])})
	}
	if w.remove {
		_, err = w.region.ec2.DeleteTags(ctx, &ec2.DeleteTagsInput{Resources: ids(batch), Tags: list})
	} else {
		_, err = w.region.ec2.CreateTags(ctx, &ec2.CreateTagsInput{Resources: ids(batch), Tags: list})
	}
	return err
}

func (w *Writer) callAutoScaling(ctx context.Context, group *Write, s tags.Set) (err error) {
	var list []astypes.Tag
	for _, key := range s.Keys() {
		list = append(list, astypes.Tag{
			ResourceId: aws.String(group.Resource), ResourceType: aws.String("auto-scaling-group"),
			Key: aws.String(key), Value: aws.String(s[key]), PropagateAtLaunch: aws.Bool(slices.Contains(group.Propagate, key)),
		})
	}
	if w.remove {
		_, err = w.region.groups.DeleteTags(ctx, &autoscaling.DeleteTagsInput{Tags: list})
	} else {
		_, err = w.region.groups.CreateOrUpdateTags(ctx, &autoscaling.CreateOrUpdateTagsInput{Tags: list})
	}
	return err
}

func ids(batch []*Write) []string {
	out := make([]string, len(batch))
	for i, write := range batch {
		out[i] = write.Resource
	}
	return out
}

// problem says why the tags were not written to a resource of the type.
func (w *Writer) problem(t plan.Type, s tags.Set, err error) *plan.Problem {
	action := "ec2:CreateTags"
	switch {
	case w.remove && t == plan.TypeGroup:
		action = "autoscaling:DeleteTags"
	case w.remove:
		action = "ec2:DeleteTags"
	case t == plan.TypeGroup:
		action = "autoscaling:CreateOrUpdateTags"
	}
	cluster, labels := split(s)
	switch code := classify(err); {
	case code == plan.Denied && w.remove:
		return &plan.Problem{Code: code, Message: action + " is denied; undo needs credentials that may delete tags"}
	case code == plan.Denied && t == plan.TypeFleet:
		return &plan.Problem{Code: code, Message: action + " is denied on fleets; check the template parameters TagFleets and ExtraTagKeys"}
	case code == plan.Denied && len(cluster) == 0:
		problem := denied(action)
		problem.Message += "; if it is granted, add the labels " + strings.Join(labels.Keys(), ", ") + " to the template parameter ExtraTagKeys"
		return problem
	case code == plan.Denied:
		return denied(action)
	case t == plan.TypeFleet && refusedForGood(err):
		return &plan.Problem{Code: plan.Denied, Message: action + " was refused for the fleet: " + cause(err)}
	case code == plan.NotFound:
		return &plan.Problem{Code: code, Message: action + " did not find it: it is gone, or not visible yet"}
	case code == plan.Failed:
		return &plan.Problem{Code: code, Message: action + " failed: " + cause(err)}
	default:
		return &plan.Problem{Code: code, Message: action + " was refused: " + cause(err)}
	}
}
