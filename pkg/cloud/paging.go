package cloud

import (
	"cmp"
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/clustertag/clustertag/pkg/resource"
)

const (
	maxFilterValues  = 200
	instancePageSize = 1000
	volumePageSize   = 500
	groupPageSize    = 100 // and names in one call
)

// paginator is what the SDK's paginators have in common.
type paginator[Page, Options any] interface {
	HasMorePages() bool
	NextPage(context.Context, ...func(*Options)) (Page, error)
}

// eachPage visits every page. An empty page can still be followed by others.
func eachPage[Page, Options any](ctx context.Context, p paginator[Page, Options], visit func(Page)) error {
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

// readInChunks reads values a chunk at a time, and returns the problem of each that
// was not read. It stops calling at the first problem. With no values it makes no
// call, because AWS takes an empty list to mean everything.
func readInChunks(values []string, size int, read func(chunk []string) *resource.Problem) map[string]*resource.Problem {
	unread, done := map[string]*resource.Problem{}, 0
	for chunk := range slices.Chunk(values, size) {
		problem := read(chunk)
		if problem != nil {
			return fillIn(unread, values[done:], func(string) *resource.Problem { return problem })
		}
		done += len(chunk)
	}
	return unread
}

// exactFilter returns a filter that matches only these values. Unlike a list of ids, a
// filter does not fail on an id that is gone.
func exactFilter(name string, values []string) []types.Filter {
	quoted := make([]string, len(values))
	for i, value := range values {
		quoted[i] = resource.QuoteFilter(value)
	}
	return []types.Filter{{Name: aws.String(name), Values: quoted}}
}

// problemOrMissing returns the problem, or else that the resource was not found.
func problemOrMissing(problem *resource.Problem, what string) *resource.Problem {
	return cmp.Or(problem, resource.Missing(what))
}

func partition(ids []string, test func(string) bool) (yes, no []string) {
	for _, id := range ids {
		if test(id) {
			yes = append(yes, id)
		} else {
			no = append(no, id)
		}
	}
	return yes, no
}
