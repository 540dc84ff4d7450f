package cloud

import (
	"context"
	"errors"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/clustertag/clustertag/pkg/resource"
)

// This file tells which regions an account has enabled. In any other region, AWS answers exactly as it does to bad credentials.

// AlwaysEnabledRegion is a region that every account has, in the only partition where regions can be disabled.
const AlwaysEnabledRegion = "us-east-1"

// enabledByDefault cannot be disabled. The list does not grow: since March 2019, an account must opt in to each new region.
var enabledByDefault = []string{
	"ap-northeast-1", "ap-northeast-2", "ap-northeast-3", "ap-south-1", "ap-southeast-1", "ap-southeast-2", "ca-central-1",
	"eu-central-1", "eu-north-1", "eu-west-1", "eu-west-2", "eu-west-3", "sa-east-1", "us-east-1", "us-east-2", "us-west-1", "us-west-2",
}

func isOptIn(region string) bool {
	return resource.Partition(region) == "aws" && !slices.Contains(enabledByDefault, region)
}

// rejectsCredentials reports whether EC2 or STS did not recognize the caller.
func rejectsCredentials(err error) bool {
	return slices.Contains([]string{"AuthFailure", "OptInRequired", "InvalidClientTokenId"}, errorCode(err))
}

// checkEnabled makes one read in a region that needs an opt-in. It returns nil if the credentials work there.
func (a *Accounts) checkEnabled(ctx context.Context, cfg aws.Config) *resource.Problem {
	read := func() error {
		return errorOf(ec2.NewFromConfig(cfg).DescribeInstances(ctx, &ec2.DescribeInstancesInput{Filters: request{values: []string{nothing}}.filters("instance-id")}))
	}
	err := read()
	switch {
	case classify(err) == resource.Denied:
		return nil
	case rejectsCredentials(err) && a.mayBeDisabled(ctx, cfg) && rejectsCredentials(read()): // one rejection alone may be a passing fault
		return &resource.Problem{Code: resource.RegionDisabled, Message: "the account has not enabled this region"}
	}
	return readProblem("ec2:DescribeInstances", err)
}

// mayBeDisabled asks for the enabled regions, with the same credentials, in a region that every account has.
// The functions' roles lack that permission. But a denial shows that the credentials are good, which leaves the region as the cause.
func (a *Accounts) mayBeDisabled(ctx context.Context, cfg aws.Config) bool {
	elsewhere := cfg.Copy()
	elsewhere.Region = AlwaysEnabledRegion
	if slices.Contains(enabledByDefault, a.selfRegion) {
		elsewhere.Region = a.selfRegion
	}
	enabled, err := NewRegion(elsewhere).Regions(ctx)
	if problem, ok := errors.AsType[*resource.Problem](err); ok {
		return problem.Code == resource.Denied
	}
	return !slices.Contains(enabled, cfg.Region)
}

// Regions returns the regions that are enabled in the Region's account.
func (r *Region) Regions(ctx context.Context) (names []string, err error) {
	out, err := r.ec2.DescribeRegions(ctx, &ec2.DescribeRegionsInput{})
	if err != nil {
		return nil, readProblem("ec2:DescribeRegions", err)
	}
	for _, region := range out.Regions {
		if aws.ToString(region.OptInStatus) != "not-opted-in" {
			names = append(names, aws.ToString(region.RegionName))
		}
	}
	return names, nil
}
