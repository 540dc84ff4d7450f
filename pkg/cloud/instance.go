package cloud

import (
	"context"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/resource"
)

type instanceDriver struct{ ec2Tagging }

// tags reports a terminated instance as not found.
func (instanceDriver) tags(ctx context.Context, r *Region, ids []string) map[string]CurrentTags {
	current := map[string]CurrentTags{}
	instances, unread := r.Instances(ctx, ByID, ids)
	for _, i := range instances {
		if !i.Dying() {
			current[i.ID] = CurrentTags{Tags: i.Tags}
		}
	}
	return fillIn(current, ids, func(id string) CurrentTags { return CurrentTags{Unread: problemOrMissing(unread[id], "instance")} })
}

func (instanceDriver) probe(ctx context.Context, r *Region, _ string) error {
	return errorOf(r.ec2.DescribeInstances(ctx, &ec2.DescribeInstancesInput{DryRun: aws.Bool(true), MaxResults: aws.Int32(5)}))
}

// Selector is a way to find instances.
type Selector string

// The selectors, which are EC2's filter names.
const (
	ByID          Selector = "instance-id"
	ByGroup       Selector = "tag:" + resource.GroupKey
	ByFleet       Selector = "tag:" + resource.FleetKey
	ByClientToken Selector = "client-token"
)

// Of returns the instance's value for the selector.
func (s Selector) Of(i *plan.Instance) string {
	switch s {
	case ByGroup:
		return i.Tags[resource.GroupKey]
	case ByFleet:
		return i.Tags[resource.FleetKey]
	case ByClientToken:
		return i.ClientToken
	}
	return i.ID
}

// Instances returns the instances that have one of the values, and the problem
// of each value that could not be looked up.
func (r *Region) Instances(ctx context.Context, by Selector, values []string) ([]plan.Instance, map[string]*resource.Problem) {
	var found []plan.Instance
	unread := readInChunks(values, maxFilterValues, func(chunk []string) *resource.Problem {
		return r.describeInstances(ctx, exactFilter(string(by), chunk), func(page *ec2.DescribeInstancesOutput) {
			// If the filter matches more than was asked for, the extra instances must not be tagged.
			found = append(found, slices.DeleteFunc(instancesOf(page.Reservations), func(i plan.Instance) bool {
				return !slices.Contains(chunk, by.Of(&i))
			})...)
		})
	})
	return found, unread
}

// InstancesNamed returns the live instances whose private DNS name has this first part, such as ip-10-0-1-23.
func (r *Region) InstancesNamed(ctx context.Context, host string) (found []plan.Instance, problem *resource.Problem) {
	filters := []types.Filter{{Name: aws.String("private-dns-name"), Values: []string{resource.QuoteFilter(host) + ".*"}}}
	problem = r.describeInstances(ctx, filters, func(page *ec2.DescribeInstancesOutput) { found = append(found, instancesOf(page.Reservations)...) })
	return slices.DeleteFunc(found, func(i plan.Instance) bool { return i.Dying() }), problem
}

// AllInstances visits, a page at a time, the instances whose id ends in suffix.
func (r *Region) AllInstances(ctx context.Context, suffix string, visit func([]plan.Instance)) *resource.Problem {
	var filters []types.Filter
	if suffix != "" {
		filters = []types.Filter{{Name: aws.String(string(ByID)), Values: []string{"i-*" + suffix}}}
	}
	return r.describeInstances(ctx, filters, func(page *ec2.DescribeInstancesOutput) { visit(instancesOf(page.Reservations)) })
}

func (r *Region) describeInstances(ctx context.Context, filters []types.Filter, visit func(*ec2.DescribeInstancesOutput)) *resource.Problem {
	return readProblem("ec2:DescribeInstances", eachPage(ctx, ec2.NewDescribeInstancesPaginator(r.ec2, &ec2.DescribeInstancesInput{
		Filters: filters, MaxResults: aws.Int32(instancePageSize), IncludeManagedResources: aws.Bool(true),
	}), visit))
}

func instancesOf(reservations []types.Reservation) (out []plan.Instance) {
	for _, reservation := range reservations {
		for i := range reservation.Instances {
			out = append(out, instanceOf(&reservation.Instances[i]))
		}
	}
	return out
}

func instanceOf(in *types.Instance) plan.Instance {
	i := plan.Instance{
		ID:             aws.ToString(in.InstanceId),
		Tags:           tagsOf(in.Tags),
		Managed:        managed(in.Operator),
		MetadataTags:   in.MetadataOptions != nil && in.MetadataOptions.InstanceMetadataTags == types.InstanceMetadataTagsStateEnabled,
		RootDevice:     aws.ToString(in.RootDeviceName),
		EphemeralOS:    in.RootDeviceType == types.DeviceTypeInstanceStore,
		ClientToken:    aws.ToString(in.ClientToken),
		Launched:       aws.ToTime(in.LaunchTime).Unix(),
		FirstLaunched:  firstLaunch(in),
		SecurityGroups: groupIDs(in.SecurityGroups),
	}
	i.Billing = plan.Billing{Class: string(in.InstanceType), Platform: aws.ToString(in.PlatformDetails), Lifecycle: string(in.InstanceLifecycle), Created: seconds(in.LaunchTime)}
	if i.Billing.Platform == "" && in.Platform != "" { // it has no other value
		i.Billing.Platform = "Windows"
	}
	if in.Placement != nil {
		i.Billing.Zone, i.Billing.Tenancy = aws.ToString(in.Placement.AvailabilityZone), string(in.Placement.Tenancy)
	}
	if in.State != nil {
		i.State = string(in.State.Name)
	}
	for _, m := range in.BlockDeviceMappings {
		if m.Ebs != nil && aws.ToString(m.Ebs.VolumeId) != "" {
			i.Mappings = append(i.Mappings, plan.Mapping{
				Device: aws.ToString(m.DeviceName), Volume: *m.Ebs.VolumeId, DeleteOnTermination: aws.ToBool(m.Ebs.DeleteOnTermination),
			})
		}
	}
	return i
}

// firstLaunch returns when an instance was created. A restart changes LaunchTime, but not when its first interface and its disks were attached.
func firstLaunch(in *types.Instance) int64 {
	times := []int64{seconds(in.LaunchTime)}
	for _, n := range in.NetworkInterfaces {
		if n.Attachment != nil && n.Attachment.AttachTime != nil {
			times = append(times, seconds(n.Attachment.AttachTime))
		}
	}
	for _, m := range in.BlockDeviceMappings {
		if m.Ebs != nil && m.Ebs.AttachTime != nil {
			times = append(times, seconds(m.Ebs.AttachTime))
		}
	}
	return slices.Min(times)
}

// seconds returns a time as seconds since 1970, or 0 for none.
func seconds(t *time.Time) int64 {
	if t == nil {
		return 0
	}
	return t.Unix()
}

func managed(operator *types.OperatorResponse) bool {
	return operator != nil && aws.ToBool(operator.Managed)
}
