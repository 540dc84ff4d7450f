// Package doctor checks that an account and region are ready for clustertag.
// It changes nothing.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/aws/smithy-go"

	"github.com/clustertag/clustertag/pkg/cloud"
	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/resource"
)

// Status is the result of a check.
type Status string

// The statuses.
const (
	OK      Status = "ok"
	Failed  Status = "failed"
	Unknown Status = "unknown"
	Warning Status = "warning" // worth mending, though tagging works
)

// Check is one thing that was checked. A failed check says how to fix the fault.
type Check struct {
	Name    string `json:"name"`
	Status  Status `json:"status"`
	Message string `json:"message"`
	Fix     string `json:"fix,omitempty"`
}

const listAccountTags = "organizations:ListTagsForResource"

// Permissions tries each action that the configuration needs, with the
// credentials that the region of the account was opened with.
func Permissions(ctx context.Context, region *cloud.Region, cfg *config.Config, account string) (checks []Check) {
	cluster := "example"
	if len(cfg.Clusters) > 0 {
		cluster = strings.ReplaceAll(cfg.Clusters[0], "*", "x")
	}
	for _, action := range cfg.Actions() {
		var problem *resource.Problem
		if action == listAccountTags {
			problem = region.Read(ctx, resource.AccountTags.Ref(account)).Unread
		} else {
			problem = region.Probe(ctx, action, cluster)
		}
		switch {
		case problem == nil:
			checks = append(checks, Check{Name: action, Status: OK, Message: "allowed"})
		case problem.Code == resource.Denied:
			checks = append(checks, Check{action, Failed, "denied to these credentials",
				"grant " + action + ", and check service control policies and the permissions boundary"})
		default:
			checks = append(checks, Check{Name: action, Status: Unknown, Message: problem.Message})
		}
	}
	return checks
}

// failedRead is the result of a check whose own call failed.
func failedRead(name, action string, err error) Check {
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		err = errors.New(api.ErrorCode())
	}
	return Check{name, Unknown, fmt.Sprintf("%s failed: %v", action, err), "run doctor with credentials that may call " + action}
}
