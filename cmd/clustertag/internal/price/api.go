package price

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

	"github.com/clustertag/clustertag/internal/awsid"
	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/snapshot"
)

// queryTimeout ends the wait on a network that does not reach the API's region.
const queryTimeout = time.Minute

// API returns the Source that calls the Price List API.
func API(sdk aws.Config) Source {
	return func(ctx context.Context, region string, q Query) (rows []string, err error) {
		ctx, cancel := context.WithTimeout(ctx, queryTimeout)
		defer cancel()
		client := pricing.NewFromConfig(sdk, func(o *pricing.Options) {
			// It has the prices of all regions of a partition, and runs in few.
			if o.Region = "us-east-1"; awsid.Partition(region) == "aws-cn" {
				o.Region = "cn-northwest-1"
			}
		})
		attributes := map[string]string{"regionCode": region}
		maps.Copy(attributes, q.Attributes)
		in := &pricing.GetProductsInput{ServiceCode: &q.Service}
		for _, name := range slices.Sorted(maps.Keys(attributes)) {
			in.Filters = append(in.Filters, types.Filter{Type: types.FilterTypeTermMatch, Field: &name, Value: aws.String(attributes[name])})
		}
		for pages := pricing.NewGetProductsPaginator(client, in); pages.HasMorePages(); {
			page, err := pages.NextPage(ctx)
			if err != nil {
				return nil, callProblem(err)
			}
			rows = append(rows, page.PriceList...)
		}
		return rows, nil
	}
}

// Saved returns the Source of a state file's prices.
func Saved(a *snapshot.Account) Source {
	return func(context.Context, string, Query) ([]string, error) {
		rows, err := a.PriceList()
		if err != nil {
			return nil, callProblem(err)
		}
		return rows, nil
	}
}

func callProblem(err error) *plan.Problem {
	api, answered := errors.AsType[smithy.APIError](err)
	switch {
	case answered && (api.ErrorCode() == "AccessDeniedException" || api.ErrorCode() == "AccessDenied"):
		return &plan.Problem{Code: plan.Denied, Message: "pricing:GetProducts is denied; grant it to see prices"}
	case answered:
		return &plan.Problem{Code: plan.Failed, Message: fmt.Sprintf("pricing:GetProducts failed: %s: %.200s", api.ErrorCode(), api.ErrorMessage())}
	}
	return &plan.Problem{Code: plan.Failed, Message: fmt.Sprintf("pricing:GetProducts failed: %.300s", err.Error())}
}
