package cloud

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/clustertag/clustertag/pkg/resource"
)

// errorOf returns the error of a call whose output is not needed.
func errorOf[Output any](_ Output, err error) error { return err }

// unlessNotFound is for a read of one resource, which then visits nothing.
func unlessNotFound(err error) error {
	if classify(err) == resource.NotFound {
		return nil
	}
	return err
}

func errorCode(err error) string {
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		return strings.TrimPrefix(api.ErrorCode(), "Client.")
	}
	return ""
}

// classify returns the finding code of an error. An error that is not listed
// here is Failed.
func classify(err error) resource.Code {
	code := errorCode(err)
	switch {
	case code == "UnauthorizedOperation", code == "AccessDenied", code == "AccessDeniedException":
		return resource.Denied
	case strings.HasSuffix(code, "NotFound"), strings.HasSuffix(code, "NotFoundException"),
		strings.HasSuffix(code, ".Malformed"), code == "InvalidID",
		code == "ValidationError" && strings.Contains(strings.ToLower(errorText(err)), "not found"):
		return resource.NotFound
	case code == "TagPolicyViolation":
		return resource.TagPolicy
	case code == "TagLimitExceeded", code == "LimitExceeded", code == "TooManyTags":
		return resource.TagLimit
	case code == "InvalidParameterValue", code == "InvalidParameter", code == "InvalidParameterCombination",
		code == "ValidationError", code == "Unsupported", code == "UnsupportedOperation", code == "OperationNotPermitted":
		return resource.InvalidTag
	}
	return resource.Failed
}

// transientCodes may pass, though the SDK does not retry all of them.
var transientCodes = []string{
	"ConcurrentTagAccess", "ResourceContention", "InternalError", "InternalFailure", "ServiceUnavailable", "Unavailable", givenUpCode,
	"RequestExpired", "ExpiredToken", "ExpiredTokenException", "AuthFailure", // the last is what EC2 says of an expired session
}

// isTransient reports whether another try could succeed. It is the only place that decides this.
func isTransient(err error) bool {
	return !isRefusal(err) || statusCode(err) == http.StatusTooManyRequests || slices.Contains(transientCodes, errorCode(err)) ||
		retry.IsErrorRetryables(retry.DefaultRetryables).IsErrorRetryable(err) == aws.TrueTernary
}

// isRefusal reports whether AWS answered that it did not make the change. After a
// server error or without an answer, it may have.
func isRefusal(err error) bool {
	if retry.IsErrorThrottles(retry.DefaultThrottles).IsErrorThrottle(err) == aws.TrueTernary {
		return true // EC2 throttles with the status 503
	}
	if status := statusCode(err); status != 0 {
		return status/100 == 4
	}
	// The embedded account gives no status.
	api, answered := errors.AsType[smithy.APIError](err)
	return answered && api.ErrorFault() != smithy.FaultServer && !strings.HasPrefix(api.ErrorCode(), "Internal")
}

// statusCode returns the HTTP status of the answer, or 0 if there was none.
func statusCode(err error) int {
	if response, ok := errors.AsType[*smithyhttp.ResponseError](err); ok && response.Response != nil && response.Response.Response != nil {
		return response.HTTPStatusCode()
	}
	return 0
}

// hasEnded does not wait for the context's timer, which can fire after a call has noticed the deadline.
func hasEnded(ctx context.Context) bool {
	deadline, ok := ctx.Deadline()
	return ctx.Err() != nil || ok && !time.Now().Before(deadline)
}

func isOutOfTime(err error) bool { return errors.Is(err, context.DeadlineExceeded) }

// errorText leaves out the request id, so that problems with one cause are equal.
func errorText(err error) string {
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		return fmt.Sprintf("%s: %.300s", api.ErrorCode(), api.ErrorMessage())
	}
	return resource.ErrorText(err)
}

// grantingParameter names the template parameter that grants an optional action.
var grantingParameter = map[string]string{
	"autoscaling:CreateOrUpdateTags": "TagGroups",
	describeNodegroup:                "Inherit",
	describeTemplates:                "Propagate",
	getMetadataDefaults:              "Propagate",
	describeCluster:                  "InheritFrom",
	listAccountTags:                  "InheritFrom",
}

func denied(action string) *resource.Problem {
	fix := "grant it"
	parameter := grantingParameter[action]
	for _, k := range resource.Tagged {
		if k.Setting == resource.ResourcesSetting && (slices.Contains(k.ReadActions, action) || k.TagAction == action && k.Service != "ec2") {
			parameter = k.Parameter()
		}
	}
	if parameter != "" {
		fix += " (the template parameter " + parameter + " does)"
	}
	if action == listAccountTags {
		fix += " in the management account or a delegated administrator"
	}
	return &resource.Problem{Code: resource.Denied, Message: fmt.Sprintf(`%s is denied; %s, then run "clustertag sweep"`, action, fix)}
}

// readProblem describes a read that failed. It is nil if err is.
func readProblem(action string, err error) *resource.Problem {
	problem, isProblem := errors.AsType[*resource.Problem](err)
	switch {
	case err == nil, isProblem:
		return problem
	case classify(err) == resource.Denied:
		return denied(action)
	}
	return failed(action, err)
}

func failed(action string, err error) *resource.Problem {
	return &resource.Problem{Code: resource.Failed, Message: action + " failed: " + errorText(err), Lasting: !isTransient(err), OutOfTime: isOutOfTime(err)}
}
