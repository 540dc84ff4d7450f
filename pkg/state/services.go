package state

import (
	"cmp"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/aws/aws-sdk-go-v2/service/organizations"
	orgtypes "github.com/aws/aws-sdk-go-v2/service/organizations/types"
	"github.com/aws/aws-sdk-go-v2/service/pricing"
)

// answerOtherServices answers for the services that are only read. Each list has one page.
func (a *Account) answerOtherServices(input any) (any, error) {
	switch in := input.(type) {
	case *eks.DescribeNodegroupInput:
		for _, ng := range a.state.Nodegroups {
			if ng.Cluster == aws.ToString(in.ClusterName) && ng.Name == aws.ToString(in.NodegroupName) {
				return &eks.DescribeNodegroupOutput{Nodegroup: &ekstypes.Nodegroup{ClusterName: &ng.Cluster, NodegroupName: &ng.Name, Tags: maps.Clone(ng.Tags)}}, nil
			}
		}
		return nil, apiError("ResourceNotFoundException", "No node group found for name: %s.", aws.ToString(in.NodegroupName))

	case *eks.DescribeClusterInput:
		if cluster := find[ExportedCluster](a.index, aws.ToString(in.Name)); cluster != nil {
			return &eks.DescribeClusterOutput{Cluster: &ekstypes.Cluster{Name: in.Name, Tags: maps.Clone(cluster.Tags)}}, nil
		}
		if slices.Contains(a.state.ClusterNames, aws.ToString(in.Name)) {
			return &eks.DescribeClusterOutput{Cluster: &ekstypes.Cluster{Name: in.Name}}, nil
		}
		return nil, apiError("ResourceNotFoundException", "No cluster found for name: %s.", aws.ToString(in.Name))

	case *eks.ListClustersInput:
		return &eks.ListClustersOutput{Clusters: a.state.saved().Clusters}, nil

	case *organizations.ListTagsForResourceInput: // this account's tags, whichever account is asked for
		out := &organizations.ListTagsForResourceOutput{}
		for _, t := range a.state.AccountTags {
			out.Tags = append(out.Tags, orgtypes.Tag{Key: t.Key, Value: t.Value})
		}
		return out, nil

	case *organizations.ListAccountsInput: // this account alone, without a name
		id := cmp.Or(a.state.home().Account, UnnamedAccount)
		return &organizations.ListAccountsOutput{Accounts: []orgtypes.Account{{Id: &id, State: orgtypes.AccountStateActive}}}, nil

	case *pricing.GetProductsInput: // every saved row, as old rows lack attributes that the filters name
		return &pricing.GetProductsOutput{PriceList: a.state.PriceList}, nil
	}
	return nil, unknownCall(input)
}
