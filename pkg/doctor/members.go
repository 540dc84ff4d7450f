package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	"github.com/aws/aws-sdk-go-v2/service/organizations"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"golang.org/x/sync/errgroup"

	"github.com/clustertag/clustertag/pkg/cloud"
	"github.com/clustertag/clustertag/pkg/deploy"
	"github.com/clustertag/clustertag/pkg/resource"
)

// Organization checks the member stacks of an organization's accounts.
type Organization struct {
	SDK      aws.Config // of the management account or a delegated administrator, in the StackSet's region
	Self     string     // the account of SDK
	StackSet string
	Regions  []string // by default those of the StackSet
	Exclude  []string // accounts
	// Enter returns the SDK's configuration for a place, or an error if these credentials have no way in.
	Enter func(context.Context, resource.Place) (aws.Config, error)
}

// rollout is what CloudFormation knows of the StackSet.
type rollout struct {
	instances map[resource.Place]types.StackInstanceSummary
	regions   []string
	someUnits bool // it is not for the whole organization
}

const membersCheck = "member stacks"

var beingDeployed = Check{Status: Unknown, Message: "it is being deployed", Fix: "run doctor again when that has ended"}

// Check returns a check for each account and region that is not in order, and sums up the others.
func (o Organization) Check(ctx context.Context) []Check {
	names, err := cloud.AccountNames(ctx, o.SDK)
	if err != nil {
		return []Check{failedRead(membersCheck, "organizations:ListAccounts", err)}
	}
	described, err := organizations.NewFromConfig(o.SDK).DescribeOrganization(ctx, nil)
	if err != nil {
		return []Check{failedRead(membersCheck, "organizations:DescribeOrganization", err)}
	}
	management := aws.ToString(described.Organization.MasterAccountId)
	r, err := o.readRollout(ctx, management)
	if _, missing := errors.AsType[*types.StackSetNotFoundException](err); missing {
		return []Check{{membersCheck, Failed, "there is no StackSet " + o.StackSet + " in " + o.SDK.Region,
			`run "sam deploy --config-env members", or name the StackSet with --stack-set and --region`}}
	} else if err != nil {
		return []Check{failedRead(membersCheck, "cloudformation:DescribeStackSet and ListStackInstances", err)}
	}
	regions := r.regions
	if len(o.Regions) > 0 {
		regions = slices.Compact(slices.Sorted(slices.Values(o.Regions)))
	} else if len(regions) == 0 {
		regions = []string{o.SDK.Region}
	}
	for _, account := range o.Exclude {
		delete(names, account)
	}
	var checks []Check
	var stacks []memberStack
	for _, account := range slices.Sorted(maps.Keys(names)) {
		for _, region := range regions {
			stack := memberStack{at: resource.Place{Account: account, Region: region}, title: fmt.Sprintf("%s (%s) in %s", account, names[account], region)}
			var check Check
			if _, rolledOut := r.instances[stack.at]; account == management && !rolledOut {
				stack.id, check = managementStack, o.checkManagement(ctx, stack.at)
			} else {
				stack.id, check = aws.ToString(r.instances[stack.at].StackId), r.check(stack.at)
			}
			if check.Status == OK {
				stacks = append(stacks, stack)
			} else {
				checks = append(checks, Check{"member stack", check.Status, stack.title + ": " + check.Message, check.Fix})
			}
		}
	}
	if len(stacks) > 0 {
		checks = append(checks, Check{Name: membersCheck, Status: OK, Message: fmt.Sprintf("%d of %d are up to date, in %s", len(stacks), len(names)*len(regions), strings.Join(regions, ", "))})
	}
	return append(checks, o.checkDeadLetters(ctx, stacks)...)
}

func (o Organization) readRollout(ctx context.Context, management string) (r rollout, err error) {
	client, callAs := cloudformation.NewFromConfig(o.SDK), types.CallAsDelegatedAdmin
	if o.Self == management {
		callAs = types.CallAsSelf
	}
	set, err := client.DescribeStackSet(ctx, &cloudformation.DescribeStackSetInput{StackSetName: &o.StackSet, CallAs: callAs})
	if err != nil {
		return r, err
	}
	units := set.StackSet.OrganizationalUnitIds
	r = rollout{map[resource.Place]types.StackInstanceSummary{}, set.StackSet.Regions,
		len(units) > 0 && !slices.ContainsFunc(units, func(id string) bool { return strings.HasPrefix(id, "r-") })}
	for p := cloudformation.NewListStackInstancesPaginator(client, &cloudformation.ListStackInstancesInput{StackSetName: &o.StackSet, CallAs: callAs}); p.HasMorePages(); {
		page, err := p.NextPage(ctx)
		if err != nil {
			return r, err
		}
		for _, instance := range page.Summaries {
			at := resource.Place{Account: aws.ToString(instance.Account), Region: aws.ToString(instance.Region)}
			r.instances[at], r.regions = instance, append(r.regions, at.Region)
		}
	}
	r.regions = slices.Compact(slices.Sorted(slices.Values(r.regions)))
	return r, nil
}

func (r rollout) check(at resource.Place) Check {
	instance, exists := r.instances[at]
	var detail types.StackInstanceDetailedStatus
	if instance.StackInstanceStatus != nil {
		detail = instance.StackInstanceStatus.DetailedStatus
	}
	switch {
	case !exists && r.someUnits && slices.Contains(r.regions, at.Region):
		return Check{Status: Warning, Message: "missing; the StackSet is only for some units", Fix: "add the account's unit to OrganizationalUnitIds, or the account to excludeAccounts"}
	case !exists:
		return Check{Status: Failed, Message: "missing", Fix: "add the region to Regions, or the account's unit to OrganizationalUnitIds, and deploy the members again"}
	case detail == types.StackInstanceDetailedStatusPending || detail == types.StackInstanceDetailedStatusRunning:
		return beingDeployed
	case instance.Status != types.StackInstanceStatusCurrent || detail != "" && detail != types.StackInstanceDetailedStatusSucceeded:
		return Check{Status: Failed, Message: cmp.Or(string(detail), string(instance.Status)) + ": " + cmp.Or(aws.ToString(instance.StatusReason), "no reason is given"),
			Fix: "mend the cause, and retry the stack with \"aws cloudformation update-stack-instances\""}
	}
	return Check{Status: OK}
}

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
	return messagesIn(ctx, sqs.NewFromConfig(sdk), stack.Outputs["RuleDeadLettersUrl"])
}
