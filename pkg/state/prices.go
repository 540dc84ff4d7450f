package state

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
)

// PriceList returns every saved row of the Price List. Do not change the list.
func (a *Account) PriceList() ([]string, error) {
	rows, err := serve(a, "pricing:GetProducts", nil, func() (*[]string, error) { return &a.state.PriceList, nil })
	if err != nil {
		return nil, err
	}
	return *rows, nil
}

// DescribeSpotPriceHistory returns the saved prices of the instance types and platforms, of whatever time.
func (c EC2) DescribeSpotPriceHistory(_ context.Context, in *ec2.DescribeSpotPriceHistoryInput, _ ...ec2Option) (*ec2.DescribeSpotPriceHistoryOutput, error) {
	return serve(c.Account, "ec2:DescribeSpotPriceHistory", in.DryRun, func() (*ec2.DescribeSpotPriceHistoryOutput, error) {
		return &ec2.DescribeSpotPriceHistoryOutput{SpotPriceHistory: slices.DeleteFunc(slices.Clone(c.state.SpotPriceHistory), func(p types.SpotPrice) bool {
			platform := strings.TrimSuffix(string(p.ProductDescription), " (Amazon VPC)")
			return !slices.Contains(in.InstanceTypes, p.InstanceType) || !slices.Contains(in.ProductDescriptions, platform)
		})}, nil
	})
}
