package handler

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"golang.org/x/sync/errgroup"
)

type queueAPI interface {
	ChangeMessageVisibilityBatch(context.Context, *sqs.ChangeMessageVisibilityBatchInput, ...func(*sqs.Options)) (*sqs.ChangeMessageVisibilityBatchOutput, error)
	SendMessageBatch(context.Context, *sqs.SendMessageBatchInput, ...func(*sqs.Options)) (*sqs.SendMessageBatchOutput, error)
	GetQueueUrl(context.Context, *sqs.GetQueueUrlInput, ...func(*sqs.Options)) (*sqs.GetQueueUrlOutput, error)
}

const entriesPerCall = 10

// queueContext limits the time that the tagger spends on calls to SQS.
func queueContext(ctx context.Context) (context.Context, context.CancelFunc) {
	budget := 5 * time.Second
	if deadline, ok := ctx.Deadline(); ok {
		budget = min(budget, time.Until(deadline)/2)
	}
	return context.WithTimeout(ctx, budget)
}

// postpone sets when each message is delivered again. If that fails, the message is
// delivered after the queue's own visibility timeout, which is later.
func (inv *invocation) postpone(ctx context.Context, retries []retry) {
	if len(retries) == 0 {
		return
	}
	ctx, cancel := queueContext(ctx)
	defer cancel()
	url, err := inv.queueURL(ctx, retries[0].EventSourceARN) // a batch comes from one queue
	var refused []types.BatchResultErrorEntry
	for chunk := range slices.Chunk(retries, entriesPerCall) {
		if err != nil {
			break
		}
		in := &sqs.ChangeMessageVisibilityBatchInput{QueueUrl: &url}
		for i, r := range chunk {
			in.Entries = append(in.Entries, types.ChangeMessageVisibilityBatchRequestEntry{
				Id: aws.String(strconv.Itoa(i)), ReceiptHandle: &r.ReceiptHandle, VisibilityTimeout: int32(r.after.Seconds()),
			})
		}
		var out *sqs.ChangeMessageVisibilityBatchOutput
		out, err = inv.Queue.ChangeMessageVisibilityBatch(ctx, in)
		if err == nil {
			refused = append(refused, out.Failed...)
		}
	}
	if err := errors.Join(err, entryError(refused)); err != nil {
		inv.log.WarnContext(ctx, "sqs:ChangeMessageVisibility failed; the messages come again after the queue's visibility timeout", "error", err.Error())
	}
}

func (h *Handler) queueURL(ctx context.Context, queueARN string) (string, error) {
	a, err := arn.Parse(queueARN)
	if err != nil {
		return "", err
	}
	out, err := h.Queue.GetQueueUrl(ctx, &sqs.GetQueueUrlInput{QueueName: &a.Resource, QueueOwnerAWSAccountId: &a.AccountID})
	if err != nil {
		return "", fmt.Errorf("sqs:GetQueueUrl: %w", err)
	}
	return aws.ToString(out.QueueUrl), nil
}

const maxSenders = 32

type sendOptions struct {
	senders int // how many calls are made at once
	// The messages of each call are delayed by stagger more than those before, starting over at SQS's limit of 15 minutes.
	stagger time.Duration
}

// send queues every body that it can.
func send(ctx context.Context, queue queueAPI, url string, bodies []string, options sendOptions) error {
	var senders errgroup.Group
	senders.SetLimit(options.senders)
	var delay time.Duration
	for chunk := range slices.Chunk(bodies, entriesPerCall) {
		in := &sqs.SendMessageBatchInput{QueueUrl: &url}
		for i, body := range chunk {
			in.Entries = append(in.Entries, types.SendMessageBatchRequestEntry{
				Id: aws.String(strconv.Itoa(i)), MessageBody: &body, DelaySeconds: int32(delay.Seconds()),
			})
		}
		delay = (delay + options.stagger) % (15 * time.Minute)
		senders.Go(func() error {
			out, err := queue.SendMessageBatch(ctx, in)
			if err != nil {
				return err
			}
			return entryError(out.Failed)
		})
	}
	return senders.Wait()
}

// entryError reports the entries that a batch call failed, which the SDK counts as success.
func entryError(failed []types.BatchResultErrorEntry) error {
	if len(failed) == 0 {
		return nil
	}
	return fmt.Errorf("SQS refused %d of a batch: %s: %s", len(failed), aws.ToString(failed[0].Code), aws.ToString(failed[0].Message))
}
