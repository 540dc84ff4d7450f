package cloud

import (
	"context"
	"regexp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/clustertag/clustertag/pkg/resource"
)

const (
	describeCluster   = "eks:DescribeCluster"
	describeNodegroup = "eks:DescribeNodegroup"
)

var eksClusterName = regexp.MustCompile(`^[0-9A-Za-z][\w-]{0,99}$`)

func readEKSCluster(ctx context.Context, r *Region, q request, visit func([]*resource.Resource)) error {
	name := q.values[0]
	if !eksClusterName.MatchString(name) { // as kops's names, which have dots
		return nil
	}
	out, err := r.eks.DescribeCluster(ctx, &eks.DescribeClusterInput{Name: &name})
	if err == nil && out.Cluster != nil {
		visit([]*resource.Resource{{Ref: q.kind.Ref(name), Tags: out.Cluster.Tags}})
	}
	return unlessNotFound(err)
}

func readNodegroup(ctx context.Context, r *Region, q request, visit func([]*resource.Resource)) error {
	cluster, name, _ := strings.Cut(q.values[0], "/")
	out, err := r.eks.DescribeNodegroup(ctx, &eks.DescribeNodegroupInput{ClusterName: &cluster, NodegroupName: &name})
	switch {
	case errorCode(err) == "InvalidParameterException": // the names come from tags, so they may not be valid EKS names
		return nil
	case err == nil && out.Nodegroup != nil:
		visit([]*resource.Resource{{Ref: q.kind.Ref(q.values[0]), Tags: out.Nodegroup.Tags}})
	}
	return unlessNotFound(err)
}

func (r *Region) eksClusters(ctx context.Context) (clusters []resource.Ref, problem *resource.Problem) {
	err := eachPage(ctx, eks.NewListClustersPaginator(r.eks, nil), func(page *eks.ListClustersOutput) {
		for _, name := range page.Clusters {
			clusters = append(clusters, resource.EKSCluster.Ref(name))
		}
	})
	return clusters, readProblem("eks:ListClusters", err)
}
