//go:build e2e

package e2e

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	"github.com/aws/aws-sdk-go-v2/service/organizations"
	orgtypes "github.com/aws/aws-sdk-go-v2/service/organizations/types"

	"github.com/clustertag/clustertag/internal/awstest"
)

// chainConfig turns on every kind and every permission. It is too large for a variable, and its last rule counts.
func chainConfig() string {
	config := string(must(os.ReadFile("../examples/everything.yaml"))) + "tagGroups: true\ntagFleets: true\npropagate: [Team]\nrules:\n"
	for n := range 300 {
		config += fmt.Sprintf("  - {when: {cluster: c%x}, cloudLabels: {Dział: x}}\n", sha256.Sum256(fmt.Append(nil, n)))
	}
	return config + "  - {when: {cluster: last}, cloudLabels: {Dział: kadry}}\n"
}

// chain is an organization of two accounts, deployed as the docs say.
type chain struct {
	hub, member             *account
	tagger, worker, sweeper function
	events, sweeps          queue
	taggerRole              *role
	*auditor
}

func deployChain(t *testing.T) *chain {
	accounts, tofu := organization(), newTofu(t)
	c := &chain{hub: accounts[0], member: accounts[1]}
	client := organizations.NewFromConfig(c.hub.sdk)
	must(client.TagResource(ctx, &organizations.TagResourceInput{
		ResourceId: &c.member.Account, Tags: []orgtypes.Tag{{Key: aws.String("CostCenter"), Value: aws.String("0012")}},
	}))
	id := *must(client.DescribeOrganization(ctx, nil)).Organization.Id
	tofu.Write("tags.yaml", chainConfig())
	tofu.Write("main.tf", strings.NewReplacer(
		`"o-a1b2c3d4e5"`, `"`+id+`"`+"\n  dry_run = false", "r-a1b2", *must(client.ListRoots(ctx, nil)).Roots[0].Id,
	).Replace(documented(1)))
	tofu.Run(0, "get")
	tofu.Run(0, "apply", "-auto-approve")

	tagger := deploy(t, unzipped(t, "tagger"), moto, functionNamed("clustertag-tagger").environment(tofu)...)
	checks, _ := clustertag(t, 1, "doctor", "--config", filepath.Join(tofu.Folder, "tags.yaml"), "--endpoint-url", invoking(t, tagger)) // it fails for lack of a trail
	contains(t, strings.Join(strings.Fields(checks), " "), "ok start", "ok dry run", "ok configuration", "ok event queue", "ok worker", "ok sweep queue")

	c.events, c.sweeps = takeOverQueue(c.hub, "clustertag-events"), takeOverQueue(c.hub, "clustertag-parts")
	schedule := must(eventbridge.NewFromConfig(c.hub.sdk).DescribeRule(ctx, &eventbridge.DescribeRuleInput{Name: aws.String("clustertag-schedule")}))
	equal(t, "the schedule, which no input has set", "rate(1 day)", *schedule.ScheduleExpression)
	// moto would run the schedule's target for every event.
	must(eventbridge.NewFromConfig(c.hub.sdk).RemoveTargets(ctx, &eventbridge.RemoveTargetsInput{Rule: aws.String("clustertag-schedule"), Ids: []string{"sweeper"}}))
	c.auditor = &auditor{organization: id, memberRole: deployedMemberRole(t, c.hub, c.member.Account, nil)}
	start := func(name, program string) function {
		f := functionNamed("clustertag-" + name)
		return deploy(t, unzipped(t, program), c.endpointFor(t, f.role(c.hub)), f.environment(tofu)...)
	}
	c.tagger, c.worker, c.sweeper = start("tagger", "tagger"), start("worker", "tagger"), start("sweeper", "sweeper")
	c.taggerRole = functionNamed("clustertag-tagger").role(c.hub)
	return c
}

func TestADeployedOrganizationTagsByEventAndBySweepWithinItsRoles(t *testing.T) {
	scenario(t, func() {
		c := deployChain(t)
		checks, _ := clustertag(t, 1, "doctor", "--organization", "--regions", "us-east-1,eu-west-1,ap-south-1", "--exclude-accounts", motoAccount)
		contains(t, checks, c.member.Account+" (member) in ap-south-1: missing", "2 of 3 are up to date")

		c.checkEvents(t)
		heldBack := c.checkSweep(t)
		c.checkRoles(t)
		c.checkHistory(t, heldBack)
	})
}

const lastOwned, lastLabel = "kubernetes.io/cluster/last=owned", " Dział=kadry"

func (c *chain) checkEvents(t *testing.T) {
	wanted, inMember := c.member.createEveryKind()
	inGroup := c.hub.createGroup("nodes", lastOwned+" KubernetesCluster=last")
	fleet, inFleet := c.hub.createFleet(lastOwned)
	wanted = append(wanted, c.hub.CreateGroup("nodes"), c.hub.CreateFleet(fleet, inFleet))
	const legacy = " KubernetesCluster=last"
	inHub := map[string]string{
		"nodes": lastLabel, inGroup: lastOwned + legacy + lastLabel, c.hub.root(inGroup): lastOwned + legacy + lastLabel,
		fleet: lastLabel, inFleet: lastOwned + lastLabel, c.hub.root(inFleet): lastOwned + lastLabel,
		c.hub.networkInterface(inGroup): lastLabel, c.hub.networkInterface(inFleet): lastLabel,
	}
	putEvents(c.hub, wanted...)
	putEvents(c.hub, strings.Replace(wanted[0], `"eventName"`, `"errorCode":"Client.InsufficientInstanceCapacity","eventName"`, 1),
		c.hub.Call("ec2", "CreateTags", "{}", "{}"), c.hub.Call("gamelift", "CreateFleet", "{}", "{}"))
	c.hub.gains(t, inHub, func() {
		c.member.gains(t, inMember, func() {
			equal(t, "queued events, which leave out the failed and the unrelated calls", len(wanted), len(c.events.deliver(t, c.tagger, 10)))
		})
	})
}

// checkSweep launches a node whose event is lost, has the scheduled sweep tag it, and returns it.
func (c *chain) checkSweep(t *testing.T) string {
	// EC2 gives a launch's time in whole seconds. In the second of the log's first line, history would take the launch to be older than the log.
	time.Sleep(time.Second)
	node := c.member.runInstance(owned)
	const labels = " CostCenter=0012 Team=web"
	putEvents(c.hub, c.member.TagCluster("prod"))
	equal(t, "the sweeper's answer", `{"queued":4}`, c.sweeper.invoke("{}"))
	c.member.gains(t, nil, func() { equal(t, "events", 5, len(c.events.deliver(t, c.tagger, 10))) })
	c.member.gains(t, map[string]string{node: labels, c.member.root(node): owned + labels, c.member.networkInterface(node): labels}, func() {
		equal(t, "sweeps, one for each account and region", 4, len(c.sweeps.deliver(t, c.worker, 1)))
	})
	equal(t, "warnings", 0, strings.Count(c.tagger.log()+c.worker.log(), `"level":"WARN"`))
	return node
}

func (c *chain) checkRoles(t *testing.T) {
	c.check(t, true, c.requests)
	seen := map[string]bool{}
	for _, r := range c.requests {
		seen[r.by.account+" "+r.action] = true
	}
	contains(t, strings.Join(slices.Sorted(maps.Keys(seen)), "\n"),
		c.hub.Account+" ec2:CreateTags", c.hub.Account+" autoscaling:CreateOrUpdateTags", c.hub.Account+" sts:AssumeRole", c.hub.Account+" sqs:SendMessage",
		c.hub.Account+" organizations:ListAccounts", c.hub.Account+" organizations:ListTagsForResource",
		c.member.Account+" ec2:CreateTags", c.member.Account+" elasticloadbalancing:AddTags", c.member.Account+" eks:DescribeCluster")
	t.Logf("%d requests are allowed", len(c.requests))

	c.check(t, false, append(forbidden(c.taggerRole), forbidden(c.memberRole)...))
	anyKey := deployedMemberRole(t, c.hub, c.member.Account, map[string]string{"ExtraTagKeys": "*"})
	c.check(t, false, forbiddenWhateverIsInherited(anyKey))
	c.check(t, true, []iamRequest{{anyKey, "ec2:CreateTags", "arn:aws:ec2:" + awstest.Region + "::snapshot/snap-1", []string{"Other"}}})
}
