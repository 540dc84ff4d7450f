package coverage

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/pricing"
	"github.com/aws/aws-sdk-go-v2/service/pricing/types"
	"github.com/aws/smithy-go"

	"github.com/clustertag/clustertag/pkg/resource"
)

// queryTimeout ends the wait on a network that does not reach the API's region.
var queryTimeout = time.Minute

// apiRegions has, for each partition, a region of the Price List API that has the prices of all of its regions. GovCloud has none.
var apiRegions = map[string]string{
	"aws": "us-east-1", "aws-cn": "cn-northwest-1", "aws-eusc": "eusc-de-east-1",
	"aws-iso": "us-iso-east-1", "aws-iso-b": "us-isob-east-1", "aws-iso-e": "eu-isoe-west-1", "aws-iso-f": "us-isof-south-1",
}

// getProducts returns the rows of the Price List for a query in a region, and maybe further rows. After a
// denial, or a query without an answer, it sends no further query, as each would end in the same way.
func (b *PriceBook) getProducts(ctx context.Context, region string, q priceQuery) (rows []string, err error) {
	apiRegion := apiRegions[resource.Partition(region)]
	// A state file, which needs no credentials, can have the prices of any partition.
	if apiRegion == "" && b.sdk.Credentials != nil {
		return nil, &resource.Problem{Code: resource.Failed, Message: "the Price List API does not run in this partition"}
	}
	if problem := b.givenUp.Load(); problem != nil {
		return nil, problem
	}
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	client := pricing.NewFromConfig(b.sdk, func(o *pricing.Options) { o.Region = apiRegion })
	attributes := map[string]string{"regionCode": region}
	maps.Copy(attributes, q.Attributes)
	in := &pricing.GetProductsInput{ServiceCode: &q.Service}
	for _, name := range slices.Sorted(maps.Keys(attributes)) {
		in.Filters = append(in.Filters, types.Filter{Type: types.FilterTypeTermMatch, Field: &name, Value: aws.String(attributes[name])})
	}
	for pages := pricing.NewGetProductsPaginator(client, in); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			problem := callProblem(err)
			if problem.Lasting {
				b.givenUp.Store(problem)
			}
			return nil, problem
		}
		rows = append(rows, page.PriceList...)
	}
	return rows, nil
}

// callProblem describes a query that failed. The problem is Lasting, unless other queries may still succeed, as after throttling.
func callProblem(err error) *resource.Problem {
	api, answered := errors.AsType[smithy.APIError](err)
	switch {
	case answered && (api.ErrorCode() == "AccessDeniedException" || api.ErrorCode() == "AccessDenied"):
		return &resource.Problem{Code: resource.Denied, Lasting: true, Message: "pricing:GetProducts is denied; grant it to see prices"}
	case errors.Is(err, context.DeadlineExceeded), answered && api.ErrorCode() == "NoAnswer":
		return &resource.Problem{Code: resource.Failed, Lasting: true, Message: "pricing:GetProducts failed: AWS did not answer in time"}
	case answered:
		return &resource.Problem{Code: resource.Failed, Message: fmt.Sprintf("pricing:GetProducts failed: %s: %.200s", api.ErrorCode(), api.ErrorMessage())}
	}
	return &resource.Problem{Code: resource.Failed, Lasting: true, Message: fmt.Sprintf("pricing:GetProducts failed: %.300s", err.Error())}
}
