package cloud

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/clustertag/clustertag/internal/glob"
	"github.com/clustertag/clustertag/pkg/plan"
)

const (
	filterValues = 200 // in one EC2 filter
	instancePage = 1000
	volumePage   = 500
	groupPage    = 100 // and names in one call
)

// paginator is what the SDK's paginators have in common.
type paginator[Page, Options any] interface {
	HasMorePages() bool
	NextPage(context.Context, ...func(*Options)) (Page, error)
}

// eachPage visits every page. An empty page is not the last; a missing token is.
func eachPage[Page, Options any](ctx context.Context, action string, p paginator[Page, Options], visit func(Page)) *plan.Problem {
	return readProblem(action, pages(ctx, p, visit))
}

func pages[Page, Options any](ctx context.Context, p paginator[Page, Options], visit func(Page)) error {
	for p.HasMorePages() {
		if err := ctx.Err(); err != nil {
			return err
		}
		page, err := p.NextPage(ctx)
		if err != nil {
			return err
		}
		visit(page)
	}
	return nil
}

// inChunks reads values a chunk at a time, and returns the problem of each that
// stayed unread. With no values it makes no call: to AWS, an empty list means
// everything. It gives up at the first problem, as the next call would fare no
// better.
func inChunks(values []string, size int, read func(chunk []string) *plan.Problem) map[string]*plan.Problem {
	unread := map[string]*plan.Problem{}
	var problem *plan.Problem
	for chunk := range slices.Chunk(values, size) {
		if problem == nil {
			problem = read(chunk)
		}
		if problem != nil {
			for _, value := range chunk {
				unread[value] = problem
			}
		}
	}
	return unread
}

// exactly returns the filter for these very values. Unlike a list of ids, a
// filter does not fail on an id that is gone.
func exactly(name string, values []string) []types.Filter {
	quoted := make([]string, len(values))
	for i, value := range values {
		quoted[i] = glob.QuoteFilter(value)
	}
	return []types.Filter{{Name: aws.String(name), Values: quoted}}
}

// orMissing returns the problem, or else that the resource was not found.
func orMissing(problem *plan.Problem, what string) *plan.Problem {
	if problem != nil {
		return problem
	}
	return plan.Missing(what)
}
