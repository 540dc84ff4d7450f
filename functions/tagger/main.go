// The tagger function takes EventBridge events, alone or in SQS batches. The worker,
// which takes sweeps from a queue of their own, is the same program.
package main

import (
	"os"

	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/clustertag/clustertag/pkg/cloud"
	"github.com/clustertag/clustertag/pkg/handler"
	"github.com/clustertag/clustertag/pkg/tagger"
)

func main() {
	h, err := newHandler()
	if err != nil {
		handler.LogFailedStart(err)
		os.Exit(1)
	}
	lambda.Start(h)
}

func newHandler() (*handler.Handler, error) {
	cfg, sdk, err := handler.Start(handler.WithTables)
	if err != nil {
		return nil, err
	}
	return &handler.Handler{
		Tagger:   &tagger.Tagger{Config: cfg, Accounts: cloud.NewAccounts(sdk, cfg.RoleName), Apply: true},
		Queue:    sqs.NewFromConfig(sdk),
		PartsURL: os.Getenv("CLUSTERTAG_PARTS_QUEUE_URL"),
		Output:   os.Stdout,
	}, nil
}
