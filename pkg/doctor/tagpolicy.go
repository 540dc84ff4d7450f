package doctor

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/organizations"
	"github.com/aws/aws-sdk-go-v2/service/organizations/types"

	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/resource"
)

// tagPolicy is an account's effective tag policy. Its rules are named after their keys, in any letter case.
type tagPolicy struct {
	Tags map[string]struct {
		Key    string   `json:"tag_key"`   // if it is empty, the key must be in lower case
		Values []string `json:"tag_value"` // patterns; if there are none, any value is allowed
	} `json:"tags"`
}

// TagPolicy compares the configuration with the effective tag policy of the credentials' account.
// A difference is a warning, because a policy refuses a tag only for the kinds that it is enforced for.
func TagPolicy(ctx context.Context, sdk aws.Config, cfg *config.Config, at resource.Place) Check {
	const name = "tag policy"
	out, err := organizations.NewFromConfig(sdk).DescribeEffectivePolicy(ctx, &organizations.DescribeEffectivePolicyInput{PolicyType: types.EffectivePolicyTypeTagPolicy})
	_, noPolicy := errors.AsType[*types.EffectivePolicyNotFoundException](err)
	_, noOrganization := errors.AsType[*types.AWSOrganizationsNotInUseException](err)
	switch {
	case noPolicy || noOrganization:
		return Check{Name: name, Status: OK, Message: "the account has none"}
	case err != nil:
		return failedRead(name, "organizations:DescribeEffectivePolicy", err)
	}
	var policy tagPolicy
	content := aws.ToString(cmp.Or(out.EffectivePolicy, &types.EffectivePolicy{}).PolicyContent)
	if err := json.Unmarshal([]byte(content), &policy); err != nil {
		return Check{Name: name, Status: Unknown, Message: "the effective policy is unreadable: " + err.Error()}
	}
	differences := policy.differences(cfg, at)
	if len(differences) == 0 {
		return Check{Name: name, Status: OK, Message: "it allows the configured keys and values"}
	}
	return Check{name, Warning, strings.Join(differences, "; "),
		"change the configuration or the policy; where the policy is enforced, AWS refuses these tags"}
}

func (p tagPolicy) differences(cfg *config.Config, at resource.Place) (all []string) {
	values := configuredValues(cfg, at)
	for _, key := range cfg.Keys() {
		for name, rule := range p.Tags {
			if !strings.EqualFold(name, key) {
				continue
			}
			if spelling := cmp.Or(rule.Key, strings.ToLower(name)); spelling != key {
				all = append(all, fmt.Sprintf("it spells the key %s as %s", key, spelling))
			}
			refused := slices.DeleteFunc(slices.Sorted(maps.Keys(values[key])), func(value string) bool {
				return len(rule.Values) == 0 || resource.MatchAny(rule.Values, value)
			})
			if len(refused) > 0 {
				all = append(all, fmt.Sprintf("for %s it does not allow %q", key, refused))
			}
		}
	}
	return all
}

// configuredValues returns, by key, the values that the configuration names for an account, in any of its regions.
// A value that depends on the resource, such as "{cluster}", is left out.
func configuredValues(cfg *config.Config, at resource.Place) map[string]map[string]bool {
	values := map[string]map[string]bool{}
	add := func(key, value string) {
		if values[key] == nil {
			values[key] = map[string]bool{}
		}
		values[key][cfg.CostTags[key].Renamed(value)] = true
	}
	for _, rule := range append([]config.Rule{{CloudLabels: cfg.CloudLabels, GroupTags: cfg.GroupTags}}, cfg.Rules...) {
		if len(rule.When.Account) > 0 && !rule.When.Account.Match(at.Account) {
			continue
		}
		for _, labels := range []config.Labels{rule.CloudLabels, rule.GroupTags} {
			for key, value := range labels.For(config.Placeholders{Account: at.Account, Region: at.Region}) {
				add(key, value)
			}
		}
	}
	for _, t := range cfg.Tables {
		for _, cell := range t.Cells() {
			if cell.Account == "" || cell.Account == at.Account {
				add(cell.Key, cell.Value)
			}
		}
	}
	for key, costTag := range cfg.CostTags {
		for value := range costTag.Values {
			add(key, value)
		}
		for _, target := range costTag.Rename {
			add(key, target)
		}
	}
	return values
}
