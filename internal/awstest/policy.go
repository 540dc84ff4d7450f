package awstest

import (
	"context"
	"time"
)

// Policy refuses a whole write if it denies one of its tags on one of its resources.
type Policy struct {
	Code          string
	NamesResource bool // the error names the first resource that is denied
	Denies        func(id, key, value string) bool
}

// Check can serve as an Account's Before.
func (p Policy) Check(_ context.Context, c Call) error {
	for _, id := range c.Resources {
		for key, value := range c.Tags {
			switch {
			case !p.Denies(id, key, value):
			case p.NamesResource:
				return Error(p.Code, "The request is refused on the resource: arn:aws:ec2:"+Region+":"+AccountID+":resource/"+id+".")
			default:
				return Error(p.Code, "The request is refused.")
			}
		}
	}
	return nil
}

// Latency returns a Before that makes each call take a time, or until its context ends.
func Latency(d time.Duration) func(context.Context, Call) error {
	return func(ctx context.Context, _ Call) error {
		select {
		case <-time.After(d):
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
