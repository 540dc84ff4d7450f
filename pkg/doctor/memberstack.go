package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"golang.org/x/sync/errgroup"

	"github.com/clustertag/clustertag/pkg/deploy"
	"github.com/clustertag/clustertag/pkg/resource"
)

// The checks in this file look inside the accounts.

// managementStack is the name that docs/deploying.md gives the management account's own stack.
const managementStack = "clustertag-member"

const needsRole = "give --role-name a role that you can assume there"

type memberStack struct {
	at        resource.Place
	id, title string
}

func (o Organization) checkManagement(ctx context.Context, at resource.Place) Check {
	const fix = "StackSets skip the management account; deploy infra/member.yaml there as the stack " + managementStack + ", or add the account to excludeAccounts"
	sdk, err := o.Enter(ctx, at)
	if err != nil {
		return Check{Status: Unknown, Message: "the management account's stack was not read", Fix: needsRole}
	}
	stack, err := deploy.ReadStack(ctx, sdk, managementStack)
	switch {
	case errors.Is(err, deploy.ErrNoStack):
		return Check{Status: Failed, Message: "missing", Fix: fix}
	case err != nil:
		return failedRead("", "cloudformation:DescribeStacks", err)
	case strings.HasSuffix(stack.Status, "_IN_PROGRESS"):
		return beingDeployed
	case stack.Status != "CREATE_COMPLETE" && stack.Status != "UPDATE_COMPLETE":
		return Check{Status: Failed, Message: stack.Status, Fix: "read the events of the stack " + managementStack + ", and deploy it again"}
	}
	return Check{Status: OK}
}

// checkDeadLetters names each stack whose queue has events that could not be forwarded.
func (o Organization) checkDeadLetters(ctx context.Context, stacks []memberStack) (checks []Check) {
	const name = "dead letters"
	counts, errs := make([]string, len(stacks)), make([]error, len(stacks))
	var group errgroup.Group
	group.SetLimit(8)
	for i, stack := range stacks {
		group.Go(func() error {
			counts[i], errs[i] = o.countDeadLetters(ctx, stack)
			return nil
		})
	}
	_ = group.Wait() // the errors are in errs
	empty, unread := 0, 0
	for i, stack := range stacks {
		switch {
		case errs[i] != nil:
			unread++
		case counts[i] == "0":
			empty++
		default:
			checks = append(checks, Check{name, Failed, fmt.Sprintf("%s: %s in the queue of events that could not be forwarded", stack.title, counts[i]),
				"a message's attributes say why; mend that, sweep the account, and purge the queue"})
		}
	}
	if empty > 0 {
		checks = append(checks, Check{Name: name, Status: OK, Message: fmt.Sprintf("%d of %d queues are empty", empty, len(stacks))})
	}
	if first := slices.IndexFunc(errs, func(err error) bool { return err != nil }); first >= 0 {
		checks = append(checks, Check{name, Unknown, fmt.Sprintf("%d of %d queues were not read, such as that of %s: %v", unread, len(stacks), stacks[first].title, errs[first]),
			needsRole + ", and that may call cloudformation:DescribeStacks and sqs:GetQueueAttributes"})
	}
	return checks
}

func (o Organization) countDeadLetters(ctx context.Context, member memberStack) (string, error) {
	sdk, err := o.Enter(ctx, member.at)
	if err != nil {
		return "", err
	}
	stack, err := deploy.ReadStack(ctx, sdk, member.id)
	if err != nil {
		return "", err
	}
	const attribute = types.QueueAttributeNameApproximateNumberOfMessages
	url := stack.Outputs["RuleDeadLettersUrl"]
	out, err := sqs.NewFromConfig(sdk).GetQueueAttributes(ctx, &sqs.GetQueueAttributesInput{QueueUrl: &url, AttributeNames: []types.QueueAttributeName{attribute}})
	if err != nil {
		return "", err
	}
	return out.Attributes[string(attribute)], nil
}
