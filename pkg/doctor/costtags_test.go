package doctor

import (
	"context"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/costexplorer"
	"github.com/aws/aws-sdk-go-v2/service/costexplorer/types"

	"github.com/clustertag/clustertag/internal/awstest"
)

// billing has the active keys on its first page and the inactive ones on its second.
type billing struct{ err error }

func (b billing) ListCostAllocationTags(_ context.Context, in *costexplorer.ListCostAllocationTagsInput, _ ...func(*costexplorer.Options)) (*costexplorer.ListCostAllocationTagsOutput, error) {
	keys, status, next := []string{"Team", "cost/a"}, types.CostAllocationTagStatusActive, aws.String("more")
	if in.NextToken != nil {
		keys, status, next = []string{"Owner", "cost/b"}, types.CostAllocationTagStatusInactive, nil
	}
	out := &costexplorer.ListCostAllocationTagsOutput{NextToken: next}
	for _, key := range keys {
		out.CostAllocationTags = append(out.CostAllocationTags, types.CostAllocationTag{TagKey: &key, Status: status})
	}
	return out, b.err
}

func TestLabelsMustBeActivatedAsCostAllocationTags(t *testing.T) {
	for keys, want := range map[string]string{
		"Team cost/a":       "ok: every label is activated",
		"Team cost/* Owner": "warning: not activated: Owner, cost/b",
		"team":              "warning: not activated, and not yet seen by Billing: team",
	} {
		if c := CostTags(context.Background(), billing{}, strings.Fields(keys)); string(c.Status)+": "+c.Message != want {
			t.Errorf("%s: got %+v, want %q", keys, c, want)
		}
	}
	if c := CostTags(context.Background(), billing{awstest.Error("AccessDeniedException", "")}, []string{"Team"}); c.Status != Unknown {
		t.Errorf("without the permission: got %+v", c)
	}
}
