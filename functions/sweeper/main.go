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

	"github.com/clustertag/clustertag/functions/internal/setup"
	"github.com/clustertag/clustertag/internal/awsid"
	"github.com/clustertag/clustertag/internal/org"
	"github.com/clustertag/clustertag/pkg/cloud"
	"github.com/clustertag/clustertag/pkg/handler"
)

func main() {
	cfg, sdk := setup.Load()
	queue := os.Getenv("CLUSTERTAG_QUEUE_URL")
	if queue == "" {
		setup.Check(errors.New("CLUSTERTAG_QUEUE_URL is not set"))
	}
	listed := list("CLUSTERTAG_SWEEP_ACCOUNTS", "", awsid.Account)
	lambda.Start(&handler.Sweeper{
		Accounts: func(ctx context.Context) ([]string, error) {
			switch {
			case len(listed) > 0:
				return listed, nil
			case os.Getenv("CLUSTERTAG_ORGANIZATION_ID") != "":
				return org.Accounts(ctx, sdk)
			}
			self, err := cloud.NewAccounts(sdk, "").Self(ctx, sdk.Region)
			return []string{self}, err
		},
		Exclude:  cfg.ExcludeAccounts,
		Regions:  list("CLUSTERTAG_SWEEP_REGIONS", sdk.Region, awsid.Region),
		Queue:    sqs.NewFromConfig(sdk),
		QueueURL: queue,
		Output:   os.Stdout,
	})
}

func list(variable, fallback string, valid func(string) bool) []string {
	items := strings.Fields(strings.ReplaceAll(cmp.Or(os.Getenv(variable), fallback), ",", " "))
	for _, item := range items {
		if !valid(item) {
			setup.Check(fmt.Errorf("%s: %q is not valid", variable, item))
		}
	}
	return items
}
