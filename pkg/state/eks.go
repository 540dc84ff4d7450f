package state

import (
	"context"
	"maps"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"
)

// EKS is an Account's side of the EKS API. Its methods are the SDK client's.
type EKS struct{ *Account }

// DescribeNodegroup answers as EKS does.
func (c EKS) DescribeNodegroup(_ context.Context, in *eks.DescribeNodegroupInput, _ ...func(*eks.Options)) (*eks.DescribeNodegroupOutput, error) {
	return serve(c.Account, "eks:DescribeNodegroup", nil, func() (*eks.DescribeNodegroupOutput, error) {
		for _, ng := range c.state.Nodegroups {
			if ng.Cluster == aws.ToString(in.ClusterName) && ng.Name == aws.ToString(in.NodegroupName) {
				return &eks.DescribeNodegroupOutput{Nodegroup: &types.Nodegroup{ClusterName: &ng.Cluster, NodegroupName: &ng.Name, Tags: maps.Clone(ng.Tags)}}, nil
			}
		}
		return nil, apiError("ResourceNotFoundException", "No node group found for name: %s.", aws.ToString(in.NodegroupName))
	})
}

// DescribeCluster answers as EKS does.
func (c EKS) DescribeCluster(_ context.Context, in *eks.DescribeClusterInput, _ ...func(*eks.Options)) (*eks.DescribeClusterOutput, error) {
	return serve(c.Account, "eks:DescribeCluster", nil, func() (*eks.DescribeClusterOutput, error) {
		if cluster := c.clusters.byID[aws.ToString(in.Name)]; cluster != nil {
			return &eks.DescribeClusterOutput{Cluster: &types.Cluster{Name: in.Name, Tags: maps.Clone(cluster.Tags)}}, nil
		}
		return nil, apiError("ResourceNotFoundException", "No cluster found for name: %s.", aws.ToString(in.Name))
	})
}

// ListClusters answers as EKS does, in one page.
func (c EKS) ListClusters(context.Context, *eks.ListClustersInput, ...func(*eks.Options)) (*eks.ListClustersOutput, error) {
	return serve(c.Account, "eks:ListClusters", nil, func() (*eks.ListClustersOutput, error) {
		out := &eks.ListClustersOutput{}
		for _, cluster := range c.clusters.list {
			out.Clusters = append(out.Clusters, cluster.Name)
		}
		return out, nil
	})
}
