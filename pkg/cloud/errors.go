package cloud

import (
	"context"
	"errors"
	"fmt"
	"slices"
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

// classify returns the finding code of an error. An error that is not listed
// here is Failed, and is retried.
func classify(err error) plan.Code {
	switch code := errorCode(err); {
	case code == "UnauthorizedOperation", code == "AccessDenied", code == "AccessDeniedException":
		return plan.Denied
	case strings.HasSuffix(code, ".NotFound"), strings.HasSuffix(code, "NotFoundException"),
		strings.HasSuffix(code, ".VersionNotFound"), strings.HasSuffix(code, ".Malformed"), code == "InvalidID",
		code == "ValidationError" && strings.Contains(strings.ToLower(errorText(err)), "not found"):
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

// isLasting reports whether a retry would get the same error.
func isLasting(err error) bool {
	switch errorCode(err) {
	case "RequestLimitExceeded", "Throttling", "ConcurrentTagAccess", "RequestExpired", "ExpiredToken", "AuthFailure":
		return false
	}
	var response interface{ HTTPStatusCode() int }
	return classify(err) != plan.Failed || errors.As(err, &response) && response.HTTPStatusCode()/100 == 4 && response.HTTPStatusCode() != 429
}

// errorText leaves out the request id, so that problems with one cause are equal.
func errorText(err error) string {
	switch api, ok := errors.AsType[smithy.APIError](err); {
	case ok:
		return fmt.Sprintf("%s: %.300s", api.ErrorCode(), api.ErrorMessage())
	case errors.Is(err, context.DeadlineExceeded):
		return "time ran out"
	case errors.Is(err, context.Canceled):
		return "interrupted"
	}
	return err.Error()
}

// grantingParameter names the template parameter that grants an optional action.
var grantingParameter = map[string]string{
	"autoscaling:CreateOrUpdateTags":     "TagGroups",
	"eks:DescribeNodegroup":              "Inherit",
	"ec2:DescribeLaunchTemplateVersions": "Propagate",
	"ec2:GetInstanceMetadataDefaults":    "Propagate",
}

func denied(action string) *plan.Problem {
	fix := "grant it"
	if parameter, ok := grantingParameter[action]; ok {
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
	return &plan.Problem{Code: plan.Failed, Message: action + " failed: " + errorText(err)}
}

// idsNamedIn returns those of the ids that the error's message names.
func idsNamedIn(err error, ids []string) []string {
	var words []string
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		words = strings.FieldsFunc(api.ErrorMessage(), func(r rune) bool { return strings.ContainsRune(` ,.'"[]()/:`, r) })
	}
	return slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return !slices.Contains(words, id) })
}
