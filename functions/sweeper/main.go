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
	cfg, sdk := handler.Start()
	queue := os.Getenv("CLUSTERTAG_QUEUE_URL")
	if queue == "" {
		handler.Check(errors.New("CLUSTERTAG_QUEUE_URL is not set"))
	}
	listed := list("CLUSTERTAG_SWEEP_ACCOUNTS", "", resource.IsAccount)
	lambda.Start(&handler.Sweeper{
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
		Regions:  list("CLUSTERTAG_SWEEP_REGIONS", sdk.Region, resource.IsRegion),
		Queue:    sqs.NewFromConfig(sdk),
		QueueURL: queue,
		Output:   os.Stdout,
	})
}

func list(variable, fallback string, valid func(string) bool) []string {
	items := strings.Fields(strings.ReplaceAll(cmp.Or(os.Getenv(variable), fallback), ",", " "))
	for _, item := range items {
		if !valid(item) {
			handler.Check(fmt.Errorf("%s: %q is not valid", variable, item))
		}
	}
	return items
}
