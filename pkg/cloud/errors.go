package cloud

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/aws/smithy-go"

	"github.com/clustertag/clustertag/pkg/plan"
)

func errorCode(err error) string {
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		return strings.TrimPrefix(api.ErrorCode(), "Client.")
	}
	return ""
}

// classify says what an error means for the work. Whatever is not known to be
// lasting is Failed, and is tried again.
func classify(err error) plan.Code {
	switch code := errorCode(err); {
	case code == "UnauthorizedOperation", code == "AccessDenied", code == "AccessDeniedException":
		return plan.Denied
	case strings.HasSuffix(code, ".NotFound"), strings.HasSuffix(code, "NotFoundException"),
		strings.HasSuffix(code, ".VersionNotFound"), strings.HasSuffix(code, ".Malformed"), code == "InvalidID",
		code == "ValidationError" && strings.Contains(strings.ToLower(cause(err)), "not found"):
		return plan.NotFound
	case code == "TagPolicyViolation":
		return plan.TagPolicy
	case code == "TagLimitExceeded", code == "LimitExceeded":
		return plan.TagLimit
	case code == "InvalidParameterValue", code == "InvalidParameter", code == "InvalidParameterCombination",
		code == "ValidationError", code == "Unsupported", code == "UnsupportedOperation", code == "OperationNotPermitted":
		return plan.InvalidTag
	}
	return plan.Failed
}

// refusedForGood reports whether the service answered with a client error that
// waiting does not cure.
func refusedForGood(err error) bool {
	switch errorCode(err) {
	case "RequestLimitExceeded", "Throttling", "ConcurrentTagAccess", "RequestExpired", "ExpiredToken", "AuthFailure":
		return false
	}
	var response interface{ HTTPStatusCode() int }
	return classify(err) != plan.Failed || errors.As(err, &response) && response.HTTPStatusCode()/100 == 4 && response.HTTPStatusCode() != 429
}

// cause is an error's text without the request id, which would make equal
// problems differ.
func cause(err error) string {
	api, ok := errors.AsType[smithy.APIError](err)
	switch {
	case ok:
		return fmt.Sprintf("%s: %.300s", api.ErrorCode(), api.ErrorMessage())
	case errors.Is(err, context.DeadlineExceeded):
		return "time ran out"
	case errors.Is(err, context.Canceled):
		return "interrupted"
	}
	return err.Error()
}

// switches names the template parameter that grants an optional action.
var switches = map[string]string{
	"autoscaling:CreateOrUpdateTags":     "TagGroups",
	"eks:DescribeNodegroup":              "Inherit",
	"ec2:DescribeLaunchTemplateVersions": "Propagate",
	"ec2:GetInstanceMetadataDefaults":    "Propagate",
}

func denied(action string) *plan.Problem {
	fix := "grant it"
	if parameter, ok := switches[action]; ok {
		fix += " (the template parameter " + parameter + " does)"
	}
	return &plan.Problem{Code: plan.Denied, Message: fmt.Sprintf(`%s is denied; %s, then run "clustertag sweep"`, action, fix)}
}

// readProblem describes a read that failed. It is nil if err is.
func readProblem(action string, err error) *plan.Problem {
	switch {
	case err == nil:
		return nil
	case classify(err) == plan.Denied:
		return denied(action)
	}
	return &plan.Problem{Code: plan.Failed, Message: action + " failed: " + cause(err)}
}

// namedIn returns those of the ids that the error's message names.
func namedIn(err error, ids []string) map[string]bool {
	api, ok := errors.AsType[smithy.APIError](err)
	if !ok {
		return nil
	}
	words := map[string]bool{}
	for _, word := range strings.FieldsFunc(api.ErrorMessage(), func(r rune) bool { return strings.ContainsRune(` ,.'"[]()/:`, r) }) {
		words[word] = true
	}
	named := map[string]bool{}
	for _, id := range ids {
		if words[id] {
			named[id] = true
		}
	}
	return named
}
