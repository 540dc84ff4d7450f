package deploy

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	"github.com/aws/smithy-go"
)

// Stack is a deployed stack.
type Stack struct {
	Name, Status        string
	Parameters, Outputs Values
}

// ErrNoStack is the cause when the account and region have no stack of that name.
var ErrNoStack = errors.New("there is no such stack")

// ReadStack reads the stack of a name or an id.
func ReadStack(ctx context.Context, sdk aws.Config, name string) (*Stack, error) {
	out, err := cloudformation.NewFromConfig(sdk).DescribeStacks(ctx, &cloudformation.DescribeStacksInput{StackName: &name})
	if isAbsent(out, err) {
		err = ErrNoStack
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the stack %s in %s: %w", name, sdk.Region, err)
	}
	found := out.Stacks[0]
	stack := &Stack{aws.ToString(found.StackName), string(found.StackStatus), Values{}, Values{}}
	for _, p := range found.Parameters {
		stack.Parameters[aws.ToString(p.ParameterKey)] = aws.ToString(p.ParameterValue)
	}
	for _, o := range found.Outputs {
		stack.Outputs[aws.ToString(o.OutputKey)] = aws.ToString(o.OutputValue)
	}
	return stack, nil
}

func isAbsent(out *cloudformation.DescribeStacksOutput, err error) bool {
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		// CloudFormation has no code of its own for a missing stack.
		return api.ErrorCode() == "ValidationError" && strings.Contains(api.ErrorMessage(), "does not exist")
	}
	// A stack is in review while its first change set has not been executed.
	return err == nil && (len(out.Stacks) == 0 || out.Stacks[0].StackStatus == types.StackStatusReviewInProgress)
}
