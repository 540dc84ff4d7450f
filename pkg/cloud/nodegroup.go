package cloud

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/eks"

	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/resource"
)

// Nodegroup reads an EKS managed node group.
func (r *Region) Nodegroup(ctx context.Context, id plan.NodegroupID) plan.Nodegroup {
	out, err := r.eks.DescribeNodegroup(ctx, &eks.DescribeNodegroupInput{ClusterName: &id.Cluster, NodegroupName: &id.Name})
	switch {
	// The names come from tags, so they may not be valid EKS names.
	case classify(err) == resource.NotFound, errorCode(err) == "InvalidParameterException", err == nil && out.Nodegroup == nil:
		return plan.Nodegroup{Unread: resource.Missing("node group")}
	case err != nil:
		return plan.Nodegroup{Unread: readProblem("eks:DescribeNodegroup", err)}
	}
	return plan.Nodegroup{Tags: out.Nodegroup.Tags}
}
