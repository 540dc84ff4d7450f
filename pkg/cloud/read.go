package cloud

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"strings"
	"time"
	"unique"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/clustertag/clustertag/pkg/resource"
)

// driver makes the AWS calls of one kind of resource.
type driver struct {
	action  string // of its read, for a problem's message
	perCall int    // how many values one read takes; 0 if the driver splits them itself
	// read visits the resources that a request asks for, a page at a time. It may visit more than match.
	// A resource that it visits can have Unread set, if the problem is that resource's alone.
	read func(ctx context.Context, r *Region, q request, visit func([]*resource.Resource)) error
	// write makes one call. It is nil for a kind that is only read.
	write func(ctx context.Context, r *Region, c resource.Call) error
}

// request is the queries that one read answers. Without values, it asks for every resource of the kind.
type request struct {
	kind   resource.Kind
	by     resource.Selector
	values []string
	known  *resource.Inventory
	probe  bool // it only tries the permission, as cheaply as it can
}

const (
	maxFilterValues = 200
	maxGroupNames   = 100
)

func driverOf(k resource.Kind, by resource.Selector) driver {
	switch k {
	case resource.Instance:
		return driver{"ec2:DescribeInstances", maxFilterValues, readInstances, writeEC2}
	case resource.Volume:
		if by.IsRecorded() { // the record's key is one of the call's filter values
			return driver{"ec2:DescribeVolumes", maxFilterValues - 1, readVolumes, writeEC2}
		}
		return driver{"ec2:DescribeVolumes", maxFilterValues, readVolumes, writeEC2}
	case resource.Group:
		if by == resource.ByNodegroup {
			return driver{describeGroups, 1, readGroups, writeGroup}
		}
		return driver{describeGroups, maxGroupNames, readGroups, writeGroup}
	case resource.Fleet:
		return driver{describeFleets, 0, readFleets, writeEC2}
	case resource.Snapshot:
		return driver{"ec2:DescribeSnapshots", maxFilterValues, readSnapshots, writeEC2}
	case resource.LoadBalancer, resource.TargetGroup:
		return driver{k.Spec().ReadActions[0], 0, readBalancers, writeBalancer}
	case resource.NetworkInterface:
		return driver{"ec2:DescribeNetworkInterfaces", maxFilterValues, readInterfaces, writeEC2}
	case resource.Address:
		return driver{"ec2:DescribeAddresses", 0, readAddresses, writeEC2}
	case resource.SecurityGroup:
		return driver{"ec2:DescribeSecurityGroups", maxFilterValues, readSecurityGroups, writeEC2}
	case resource.Nodegroup:
		return driver{describeNodegroup, 1, readNodegroup, nil}
	case resource.EKSCluster:
		return driver{describeCluster, 1, readEKSCluster, nil}
	case resource.AccountTags:
		return driver{listAccountTags, 1, readAccountTags, nil}
	case resource.Launches:
		return driver{describeTemplates, 1, readLaunches, nil}
	case resource.Targets:
		return driver{describeTargetHealth, 1, readTargets, nil}
	}
	panic("no driver for the kind " + k)
}

// List visits every resource of a kind, a page at a time. With a problem, it may have visited some.
func (r *Region) List(ctx context.Context, k resource.Kind, visit func([]*resource.Resource)) *resource.Problem {
	return r.ListBy(ctx, k, resource.ByID, visit)
}

// ListBy is List for all that a selector could find, such as the volumes that have a record.
func (r *Region) ListBy(ctx context.Context, k resource.Kind, by resource.Selector, visit func([]*resource.Resource)) *resource.Problem {
	return r.read(ctx, request{kind: k, by: by}, visit)
}

// read gives each resource the time at which the call for its page began. Resources of a page share equal tags.
func (r *Region) read(ctx context.Context, q request, visit func([]*resource.Resource)) *resource.Problem {
	d, began := driverOf(q.kind, q.by), time.Now()
	return readProblem(d.action, d.read(ctx, r, q, func(page []*resource.Resource) {
		sets := resource.TagSets{}
		for _, res := range page {
			res.ReadAt, res.Tags = began, sets.Share(res.Tags)
			if !r.Billing {
				res.Billing = nil
			}
		}
		visit(page)
		began = time.Now()
	}))
}

// Load answers the queries that the inventory lacks. It leaves an entry for each, even if its read fails.
// Different kinds are read at the same time. The calls for one kind follow each other, and stop at the first problem.
func (r *Region) Load(ctx context.Context, inv *resource.Inventory, queries []resource.Query) {
	r.load(ctx, inv, queries, false)
}

// Read reads one resource. Unread is set if that fails.
func (r *Region) Read(ctx context.Context, ref resource.Ref) *resource.Resource {
	inv := resource.NewInventory(resource.Place{})
	r.Load(ctx, inv, []resource.Query{ref.Query()})
	return inv.Get(ref)
}

// LoadAtOnce is Load with all calls at the same time, so that a write can follow its read at once.
// It is for the resources of one write, which take few calls.
func (r *Region) LoadAtOnce(ctx context.Context, inv *resource.Inventory, queries []resource.Query) {
	r.load(ctx, inv, queries, true)
}

func (r *Region) load(ctx context.Context, inv *resource.Inventory, queries []resource.Query, atOnce bool) {
	byService := map[string][]request{} // each has rate limits of its own
	for _, q := range requestsFor(inv, queries) {
		d := driverOf(q.kind, q.by)
		service, _, _ := strings.Cut(d.action, ":")
		if atOnce || d.perCall == 1 {
			byService[service] = append(byService[service], q.split()...)
		} else {
			byService[service] = append(byService[service], q)
		}
	}
	results := ReadEach(slices.Collect(maps.Values(byService)), func(requests []request) []results {
		return ReadEach(requests, func(q request) results { return r.answer(ctx, q) })
	})
	for _, some := range slices.Concat(results...) {
		for q, found := range some {
			switch {
			case !q.By.IsID():
				inv.AddFound(q, found)
			case len(found.Resources) > 0:
				inv.Add(found.Resources...)
			case found.Unread != nil:
				inv.Add(&resource.Resource{Ref: q.Ref(), Unread: found.Unread})
			default:
				inv.Add(q.Ref().Missing())
			}
		}
	}
}

// requestsFor returns a request for each kind and selector of the queries that the inventory lacks.
func requestsFor(inv *resource.Inventory, queries []resource.Query) (requests []request) {
	for _, q := range slices.Compact(slices.SortedFunc(slices.Values(queries), resource.Query.Compare)) {
		if inv.Has(q) {
			continue
		}
		if n := len(requests); n == 0 || requests[n-1].kind != q.Kind || requests[n-1].by != q.By {
			requests = append(requests, request{kind: q.Kind, by: q.By, known: inv})
		}
		last := &requests[len(requests)-1]
		last.values = append(last.values, q.Value)
	}
	return requests
}

// split returns a request for each call. None is without values, which would ask for everything.
func (q request) split() (calls []request) {
	for values := range slices.Chunk(q.values, cmp.Or(driverOf(q.kind, q.by).perCall, math.MaxInt)) {
		q.values = values
		calls = append(calls, q)
	}
	return calls
}

type results map[resource.Query]resource.Found

// answer returns the result of each of a request's queries.
func (r *Region) answer(ctx context.Context, q request) results {
	all := make(results, len(q.values))
	var problem *resource.Problem
	for _, call := range q.split() {
		found := map[string][]*resource.Resource{}
		if problem == nil {
			problem = r.read(ctx, call, func(page []*resource.Resource) {
				for _, res := range page {
					value := call.valueOf(res)
					found[value] = append(found[value], res)
				}
			})
		}
		// If a filter matches more than was asked for, the extra resources are dropped here, and so are not tagged.
		for _, value := range call.values {
			all[resource.Query{Kind: q.kind, By: q.by, Value: value}] = resource.Found{Resources: found[value], Unread: problem}
		}
	}
	return all
}

// valueOf returns the value that finds a resource.
func (q request) valueOf(res *resource.Resource) string {
	switch q.by {
	case resource.ByGroup:
		return res.Tags[resource.GroupKey]
	case resource.ByFleet:
		return res.Tags[resource.FleetKey]
	case resource.ByClientToken:
		return res.Instance.ClientToken
	case resource.ByHost:
		return res.Instance.Host
	case resource.ByNodegroup:
		nodegroup, _ := res.Tags.ManagedNodegroup()
		return nodegroup.ID
	case resource.ByInstance, resource.RecordedByInstance:
		for _, instance := range res.Owners {
			if slices.Contains(q.values, instance.ID) {
				return instance.ID
			}
		}
		return ""
	case resource.RecordedByState:
		return resource.Unattached
	}
	return res.ID
}

// paginator is what the SDK's paginators have in common.
type paginator[Page, Options any] interface {
	HasMorePages() bool
	NextPage(context.Context, ...func(*Options)) (Page, error)
}

// eachPage visits every page. An empty page can still be followed by others.
func eachPage[Page, Options any](ctx context.Context, p paginator[Page, Options], visit func(Page)) error {
	for p.HasMorePages() {
		if err := ctx.Err(); err != nil {
			return err
		}
		page, err := p.NextPage(ctx)
		if err != nil {
			return err
		}
		visit(page)
	}
	return nil
}

// convertAll converts a page of the SDK's types.
func convertAll[T any](page []T, convert func(*T) *resource.Resource) []*resource.Resource {
	resources := make([]*resource.Resource, len(page))
	for i := range page {
		resources[i] = convert(&page[i])
	}
	return resources
}

// shared returns a text that takes no memory of its own if an equal one was read before. Most keys and values are on many resources.
func shared(text *string) string { return unique.Make(aws.ToString(text)).Value() }

// seconds returns a time as seconds since 1970, or 0 for none.
func seconds(t *time.Time) int64 {
	if t == nil {
		return 0
	}
	return t.Unix()
}
