package cloud

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/resource"
)

const resourcePageSize = 1000

// ec2Resource is the driver of a kind that EC2 describes with one call. T is the SDK's type for it.
type ec2Resource[T any] struct {
	ec2Tagging
	kind                     *resource.Spec
	idFilter, instanceFilter string
	unpaged                  bool // one call returns all of them

	describe func(ctx context.Context, client *ec2.Client, q ec2Query, visit func([]T)) error
	resource func(*T) plan.Resource // without its Type
}

// ec2Query is the part of a Describe call that is the same for every kind.
type ec2Query struct {
	filters  []types.Filter
	pageSize *int32
	dryRun   *bool
}

func (d ec2Resource[T]) pages(ctx context.Context, r *Region, filters []types.Filter, visit func([]T)) *resource.Problem {
	return readProblem(d.kind.ReadActions[0], d.describe(ctx, r.ec2, ec2Query{filters: filters, pageSize: aws.Int32(resourcePageSize)}, visit))
}

func (d ec2Resource[T]) read(ctx context.Context, r *Region, filters []types.Filter, visit func([]plan.Resource)) *resource.Problem {
	return d.pages(ctx, r, filters, func(page []T) {
		resources := make([]plan.Resource, len(page))
		for i := range page {
			resources[i] = d.resource(&page[i])
			resources[i].Type = resource.Kind(d.kind.Kind)
		}
		visit(resources)
	})
}

func (d ec2Resource[T]) all(ctx context.Context, r *Region, visit func([]plan.Resource)) *resource.Problem {
	return d.read(ctx, r, nil, visit)
}

// byFilter may visit more than matches, where that takes fewer calls.
func (d ec2Resource[T]) byFilter(ctx context.Context, r *Region, name string, values []string, visit func([]plan.Resource)) map[string]*resource.Problem {
	if d.unpaged && len(values) > maxFilterValues {
		return readInChunks(values, len(values), func([]string) *resource.Problem { return d.all(ctx, r, visit) })
	}
	return readInChunks(values, maxFilterValues, func(chunk []string) *resource.Problem { return d.read(ctx, r, exactFilter(name, chunk), visit) })
}

func (d ec2Resource[T]) byID(ctx context.Context, r *Region, ids []string, visit func([]plan.Resource)) map[string]*resource.Problem {
	return d.byFilter(ctx, r, d.idFilter, ids, visit)
}

func (d ec2Resource[T]) byInstance(ctx context.Context, r *Region, ids []string, visit func([]plan.Resource)) map[string]*resource.Problem {
	return d.byFilter(ctx, r, d.instanceFilter, ids, visit)
}

func (d ec2Resource[T]) tags(ctx context.Context, r *Region, ids []string) map[string]CurrentTags {
	return currentTagsOf(ctx, r, d.kind, ids)
}

func (d ec2Resource[T]) probe(ctx context.Context, r *Region, _ string) error {
	// The filter keeps the answer small where DryRun is not honoured.
	return d.describe(ctx, r.ec2, ec2Query{filters: exactFilter(d.idFilter, []string{"none"}), dryRun: aws.Bool(true)}, func([]T) {})
}

// ResourcesOf returns the interfaces or addresses of the instances, and the problem of each
// instance for which they could not be read.
func (r *Region) ResourcesOf(ctx context.Context, t resource.Kind, instances []string) (found []plan.Resource, unread map[string]*resource.Problem) {
	d, ok := drivers[t.Spec()].(interface {
		byInstance(context.Context, *Region, []string, func([]plan.Resource)) map[string]*resource.Problem
	})
	if !ok || !t.Spec().OfInstance {
		return nil, nil
	}
	sorted := slices.Sorted(slices.Values(instances))
	unread = d.byInstance(ctx, r, sorted, func(page []plan.Resource) {
		for _, res := range page {
			for _, id := range res.Instances {
				if _, asked := slices.BinarySearch(sorted, id); asked {
					found = append(found, res)
				}
			}
		}
	})
	return found, unread
}

// attachedTo returns the id as a list, which is empty if the id is.
func attachedTo(instance *string) []string {
	if aws.ToString(instance) == "" {
		return nil
	}
	return []string{*instance}
}
