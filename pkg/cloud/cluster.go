package cloud

import (
	"context"
	"regexp"

	"github.com/aws/aws-sdk-go-v2/service/eks"

	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/resource"
)

var eksClusterName = regexp.MustCompile(`^[0-9A-Za-z][\w-]{0,99}$`)

// EKSCluster reads the tags of an EKS cluster. A cluster that EKS does not know is not found.
func (r *Region) EKSCluster(ctx context.Context, name string) plan.Link {
	missing := plan.Link{Unread: resource.Missing("EKS cluster")}
	if !eksClusterName.MatchString(name) { // as kops's names, which have dots
		return missing
	}
	out, err := r.eks.DescribeCluster(ctx, &eks.DescribeClusterInput{Name: &name})
	switch {
	case classify(err) == resource.NotFound, err == nil && out.Cluster == nil:
		return missing
	case err != nil:
		return plan.Link{Unread: readProblem("eks:DescribeCluster", err)}
	default:
		return plan.Link{Tags: out.Cluster.Tags}
	}
}

// EKSClusters returns the names of the region's EKS clusters.
func (r *Region) EKSClusters(ctx context.Context) (names []string, problem *resource.Problem) {
	err := eachPage(ctx, eks.NewListClustersPaginator(r.eks, nil), func(page *eks.ListClustersOutput) { names = append(names, page.Clusters...) })
	return names, readProblem("eks:ListClusters", err)
}
