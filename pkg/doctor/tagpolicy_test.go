package doctor

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/resource"
)

func TestTheConfigurationIsComparedWithTheTagPolicy(t *testing.T) {
	const policy = `{"tags": {"costcenter": {"tag_key": "CostCenter", "tag_value": ["0012", "9*"], "enforced_for": ["ec2:instance"]}, "team": {}}}`
	table := awstest.File(t, "f.csv", "a,c\n111122223333,0013\n444455556666,0014\n,0012")
	for _, c := range []struct{ refusal, config, want string }{
		{"", "cloudLabels: {CostCenter: 901, team: x, Other: x}", "ok: it allows the configured keys and values"},
		{"", "cloudLabels: {CostCenter: '{cluster}'}", "ok: it allows the configured keys and values"},
		{"", "rules: [{when: {account: '4*'}, cloudLabels: {CostCenter: 1}}]", "ok: it allows the configured keys and values"},
		{"", "inherit: [Team, costCenter]", "warning: it spells the key Team as team; it spells the key costCenter as CostCenter"},
		{"", "costTags: {CostCenter: {values: [0012, 12]}}", `warning: for CostCenter it does not allow ["12"]`},
		{"", fmt.Sprintf("tables: [{file: %q, match: {account: a}, labels: {CostCenter: c}}]", table), `warning: for CostCenter it does not allow ["0013"]`},
		{"EffectivePolicyNotFoundException", "inherit: [Team]", "ok: the account has none"},
		{"AWSOrganizationsNotInUseException", "inherit: [Team]", "ok: the account has none"},
		{"AccessDeniedException", "inherit: [Team]", "unknown: organizations:DescribeEffectivePolicy failed: AccessDeniedException"},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if c.refusal != "" {
				http.Error(w, `{"__type": "`+c.refusal+`"}`, http.StatusBadRequest)
				return
			}
			content, _ := json.Marshal(policy)
			fmt.Fprintf(w, `{"EffectivePolicy": {"PolicyContent": %s}}`, content)
		}))
		cfg := awstest.Config(t, c.config)
		sdk := aws.Config{Region: awstest.Region, BaseEndpoint: &server.URL, Credentials: aws.AnonymousCredentials{}}
		got := TagPolicy(t.Context(), sdk, &cfg, resource.Place{Account: awstest.AccountID, Region: awstest.Region})
		if string(got.Status)+": "+got.Message != c.want {
			t.Errorf("%s %s: got %+v, want %s", c.refusal, c.config, got, c.want)
		}
		server.Close()
	}
}
