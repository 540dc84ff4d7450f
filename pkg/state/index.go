package state

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/aws"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing/types"
	elbv2types "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
)

// identify takes a pointer to an entry of a state, and returns its id and the name of the id's field.
// The name is empty for a type that has no id. For a resource of EC2 it also returns where the tags are.
func identify(entry any) (field string, id *string, ec2Tags *[]types.Tag) {
	switch e := entry.(type) {
	case *types.Instance:
		return "InstanceId", e.InstanceId, &e.Tags
	case *types.Volume:
		return "VolumeId", e.VolumeId, &e.Tags
	case *types.FleetData:
		return "FleetId", e.FleetId, &e.Tags
	case *types.Snapshot:
		return "SnapshotId", e.SnapshotId, &e.Tags
	case *types.NetworkInterface:
		return "NetworkInterfaceId", e.NetworkInterfaceId, &e.TagSet
	case *types.Address:
		return "AllocationId", e.AllocationId, &e.Tags
	case *types.SecurityGroup:
		return "GroupId", e.GroupId, &e.Tags
	case *astypes.AutoScalingGroup:
		return "AutoScalingGroupName", e.AutoScalingGroupName, nil
	case *elbv2types.LoadBalancer:
		return "LoadBalancerArn", e.LoadBalancerArn, nil
	case *elbtypes.LoadBalancerDescription:
		return "LoadBalancerName", e.LoadBalancerName, nil
	case *elbv2types.TargetGroup:
		return "TargetGroupArn", e.TargetGroupArn, nil
	case *ExportedBalancerTags:
		return "ResourceArn or LoadBalancerName", aws.String(cmp.Or(e.ResourceArn, e.LoadBalancerName)), nil
	case *ExportedTargets:
		return "TargetGroupArn", &e.TargetGroupArn, nil
	case *ExportedCluster:
		return "name", &e.Name, nil
	}
	return "", nil, nil
}

func hasID(entry any) bool {
	field, _, _ := identify(entry)
	return field != ""
}

// positions numbers the entries of each type by their ids, in the order in which they are added.
type positions map[reflect.Type]map[string]int

// add refuses an entry that lacks its id, or repeats an id.
func (p positions) add(entry any) error {
	field, id, _ := identify(entry)
	t := reflect.TypeOf(entry)
	switch {
	case aws.ToString(id) == "":
		return fmt.Errorf("an entry has no %s", field)
	case p[t] == nil:
		p[t] = map[string]int{}
	}
	if _, repeated := p[t][*id]; repeated {
		return fmt.Errorf("%s %.80q is listed twice", field, *id)
	}
	p[t][*id] = len(p[t])
	return nil
}

// index has pointers to the entries of a state, by their type.
type index struct {
	positions positions
	lists     map[reflect.Type][]any
}

func (x index) add(entry any) error {
	t := reflect.TypeOf(entry)
	x.lists[t] = append(x.lists[t], entry)
	return x.positions.add(entry)
}

// find returns the entry of the type T that has the id, or nil.
func find[T any](x index, id string) *T {
	t := reflect.TypeFor[*T]()
	if i, ok := x.positions[t][id]; ok {
		return x.lists[t][i].(*T)
	}
	return nil
}

// pick returns the entries of the type T that have these ids. As in AWS, no ids means all entries.
func pick[T any](x index, ids []string) (found []any) {
	if len(ids) == 0 {
		return x.lists[reflect.TypeFor[*T]()]
	}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		if entry := find[T](x, id); entry != nil {
			found = append(found, entry)
		}
	}
	return found
}

// page returns copies of up to size entries that pass the test, from the token on. All pass a nil test.
func page[T any](entries []any, token *string, size *int32, test func(*T) bool) (found []T, next *string, err error) {
	start := 0
	if token != nil {
		start, err = strconv.Atoi(*token)
		if err != nil || start < 0 {
			return nil, nil, apiError("InvalidPaginationToken", "The token is not valid.")
		}
	}
	for i := start; i < len(entries); i++ {
		entry := entries[i].(*T)
		if test != nil && !test(entry) {
			continue
		}
		if size != nil && len(found) == int(*size) {
			return found, aws.String(strconv.Itoa(i)), nil
		}
		found = append(found, *entry)
	}
	return found, nil, nil
}
