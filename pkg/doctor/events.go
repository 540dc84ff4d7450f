package doctor

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudtrail"
	trailtypes "github.com/aws/aws-sdk-go-v2/service/cloudtrail/types"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge/types"

	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/event"
	"github.com/clustertag/clustertag/pkg/resource"
)

// Events checks the trail, and clustertag's rules on the default bus, where AWS puts its events.
func Events(ctx context.Context, sdk aws.Config, settings *config.Config) []Check {
	trail := checkTrail(ctx, sdk)
	passed, err := readRules(ctx, sdk)
	if err != nil {
		return []Check{trail, failedRead("rules", "events:ListRules and events:ListTargetsByRule", err)}
	}
	if trail.Status == Failed && passed.stateChanges {
		trail.Status = Warning
		trail.Message += "; instances are tagged when they start running, but these events need a trail: " + strings.Join(passed.calls, ", ")
		trail.Fix = "deploy infra/trail.yaml or start a stopped trail; until then, what only those events announce waits for a sweep"
	}
	return []Check{trail, checkRules(passed, sdk.Region, settings)}
}

// checkTrail checks for a trail that logs the region's write calls. Without one,
// EventBridge gets no event of an API call.
func checkTrail(ctx context.Context, cfg aws.Config) Check {
	const name = "trail"
	client := cloudtrail.NewFromConfig(cfg)
	trails, err := client.DescribeTrails(ctx, &cloudtrail.DescribeTrailsInput{IncludeShadowTrails: aws.Bool(true)})
	if err != nil {
		return failedRead(name, "cloudtrail:DescribeTrails", err)
	}
	result := Check{name, Failed, "no active trail logs write calls in " + cfg.Region,
		"deploy infra/trail.yaml, start a stopped trail, or set the template parameter StateChangeTrigger to true"}
	for _, trail := range trails.TrailList {
		if !aws.ToBool(trail.IsMultiRegionTrail) && aws.ToString(trail.HomeRegion) != cfg.Region {
			continue
		}
		status, err := client.GetTrailStatus(ctx, &cloudtrail.GetTrailStatusInput{Name: trail.TrailARN})
		if err != nil {
			result = failedRead(name, "cloudtrail:GetTrailStatus", err)
			continue
		}
		if !aws.ToBool(status.IsLogging) {
			continue
		}
		if aws.ToBool(trail.HasCustomEventSelectors) {
			selectors, err := client.GetEventSelectors(ctx, &cloudtrail.GetEventSelectorsInput{TrailName: trail.TrailARN})
			if err != nil {
				result = failedRead(name, "cloudtrail:GetEventSelectors", err)
			}
			if err != nil || !logsWrites(selectors) {
				continue
			}
		}
		return Check{Name: name, Status: OK, Message: aws.ToString(trail.Name) + " is logging"}
	}
	return result
}

func logsWrites(s *cloudtrail.GetEventSelectorsOutput) bool {
	basic := slices.ContainsFunc(s.EventSelectors, func(e trailtypes.EventSelector) bool {
		return (e.IncludeManagementEvents == nil || *e.IncludeManagementEvents) && e.ReadWriteType != trailtypes.ReadWriteTypeReadOnly
	})
	advanced := slices.ContainsFunc(s.AdvancedEventSelectors, func(e trailtypes.AdvancedEventSelector) bool {
		has := func(field, value string) bool {
			return slices.ContainsFunc(e.FieldSelectors, func(f trailtypes.AdvancedFieldSelector) bool {
				return aws.ToString(f.Field) == field && slices.Contains(f.Equals, value)
			})
		}
		return has("eventCategory", "Management") && !has("readOnly", "true")
	})
	return basic || advanced || len(s.EventSelectors)+len(s.AdvancedEventSelectors) == 0
}

// passedEvents are the events that clustertag's enabled rules send to a target.
type passedEvents struct {
	calls        []string // sorted
	stateChanges bool
}

func readRules(ctx context.Context, sdk aws.Config) (passed passedEvents, err error) {
	client := eventbridge.NewFromConfig(sdk)
	in := &eventbridge.ListRulesInput{}
	for {
		page, err := client.ListRules(ctx, in)
		if err != nil {
			return passed, err
		}
		for _, rule := range page.Rules {
			var pattern struct {
				Detail struct{ EventName, State []string }
			}
			if !strings.HasPrefix(aws.ToString(rule.Description), "clustertag") || rule.State == types.RuleStateDisabled ||
				json.Unmarshal([]byte(aws.ToString(rule.EventPattern)), &pattern) != nil {
				continue
			}
			targets, err := client.ListTargetsByRule(ctx, &eventbridge.ListTargetsByRuleInput{Rule: rule.Name})
			if err != nil {
				return passed, err
			}
			if len(targets.Targets) > 0 {
				passed.calls = append(passed.calls, pattern.Detail.EventName...)
				passed.stateChanges = passed.stateChanges || slices.Contains(pattern.Detail.State, "running")
			}
		}
		in.NextToken = page.NextToken
		if aws.ToString(in.NextToken) == "" {
			break
		}
	}
	slices.Sort(passed.calls)
	passed.calls = slices.Compact(passed.calls)
	return passed, nil
}

// checkRules checks that the three launch calls are passed on, those that may leave a disk behind,
// and those of the kinds in the setting "resources".
func checkRules(passed passedEvents, region string, settings *config.Config) Check {
	const name = "rules"
	missing := []string{"RunInstances", "CreateFleet", "CreateAutoScalingGroup"}
	if !settings.NoRecord {
		missing = append(missing, event.DiskCalls...)
	}
	for _, k := range resource.Tagged {
		for _, call := range k.Events {
			if slices.Contains(settings.Resources, k.Option) {
				missing = append(missing, call.Name)
			}
		}
	}
	missing = slices.DeleteFunc(missing, func(call string) bool { return slices.Contains(passed.calls, call) })
	if len(missing) > 0 {
		return Check{name, Failed, "no enabled clustertag rule in " + region + " passes on " + strings.Join(missing, ", "),
			"deploy this configuration in this region or, in an organization, add the region to the StackSet"}
	}
	return Check{Name: name, Status: OK, Message: "launches are passed on"}
}
