// The sweeper function runs on a schedule, and queues a sweep for each account
// and region.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/clustertag/clustertag/pkg/cloud"
	"github.com/clustertag/clustertag/pkg/handler"
	"github.com/clustertag/clustertag/pkg/resource"
)

func main() {
	h, err := newSweeper()
	if err != nil {
		handler.LogFailedStart(err)
		os.Exit(1)
	}
	lambda.Start(h)
}

func newSweeper() (*handler.Sweeper, error) {
	cfg, sdk, err := handler.Start(handler.WithoutTables)
	if err != nil {
		return nil, err
	}
	queue := os.Getenv("CLUSTERTAG_QUEUE_URL")
	if queue == "" {
		return nil, errors.New("CLUSTERTAG_QUEUE_URL is not set")
	}
	listed, err := list("CLUSTERTAG_SWEEP_ACCOUNTS", "", resource.IsAccount)
	if err != nil {
		return nil, err
	}
	regions, err := list("CLUSTERTAG_SWEEP_REGIONS", sdk.Region, resource.IsRegion)
	if err != nil {
		return nil, err
	}
	return &handler.Sweeper{
		Accounts: func(ctx context.Context) ([]string, error) {
			switch {
			case len(listed) > 0:
				return listed, nil
			case os.Getenv("CLUSTERTAG_ORGANIZATION_ID") != "":
				return cloud.OrganizationAccounts(ctx, sdk)
			}
			self, err := cloud.NewAccounts(sdk, "").Self(ctx, sdk.Region)
			return []string{self}, err
		},
		Exclude:  cfg.ExcludeAccounts,
		Regions:  regions,
		Queue:    sqs.NewFromConfig(sdk),
		QueueURL: queue,
		Output:   os.Stdout,
	}, nil
}

func list(variable, fallback string, valid func(string) bool) ([]string, error) {
	items := strings.Fields(strings.ReplaceAll(cmp.Or(os.Getenv(variable), fallback), ",", " "))
	for _, item := range items {
		if !valid(item) {
			return nil, fmt.Errorf("%s: %q is not valid", variable, item)
		}
	}
	return items, nil
}
