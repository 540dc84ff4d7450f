package cloud

import (
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
)

// SpotPrice is an entry of the Spot price history.
type SpotPrice = types.SpotPrice

// SpotPrices returns the present Spot price of an instance type in each zone. The error is a *resource.Problem.
func (r *Region) SpotPrices(ctx context.Context, instanceType, platform string) (prices []SpotPrice, err error) {
	in := &ec2.DescribeSpotPriceHistoryInput{
		InstanceTypes: []types.InstanceType{types.InstanceType(instanceType)}, ProductDescriptions: []string{platform}, StartTime: aws.Time(time.Now()),
	}
	err = eachPage(ctx, ec2.NewDescribeSpotPriceHistoryPaginator(r.ec2, in), func(page *ec2.DescribeSpotPriceHistoryOutput) {
		prices = append(prices, page.SpotPriceHistory...)
	})
	if err != nil {
		return nil, readProblem("ec2:DescribeSpotPriceHistory", err)
	}
	return prices, nil
}
