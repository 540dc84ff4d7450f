//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/organizations"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/clustertag/clustertag/internal/awstest"
)

const owned = "kubernetes.io/cluster/prod=owned"

func TestTheFunctionTagsNodesOfAllThreeCalls(t *testing.T) {
	scenario(t, func() {
		a, f := home(), deploy(t, "tagger", moto)
		lone, database, inGroup := a.runInstance(owned), a.runInstance("Name=database"), a.createGroup("nodes", owned+" KubernetesCluster=prod")
		fleet, inFleet := a.createFleet("kubernetes.io/cluster/prod=shared")
		const both = owned + " KubernetesCluster=prod"
		for event, gained := range map[string]map[string]string{
			a.RunInstances(lone, database): {a.root(lone): owned},
			a.CreateGroup("nodes"):         {inGroup: both, a.root(inGroup): both},
			a.CreateFleet(fleet, inFleet):  {inFleet: "kubernetes.io/cluster/prod=shared", a.root(inFleet): "kubernetes.io/cluster/prod=shared"},
		} {
			a.gains(t, gained, func() { contains(t, f.invoke(event), `"status":"written"`) })
			contains(t, f.invoke(event), `"changes":[]`)
		}

		// Its log is what undo reads.
		clustertag(t, 0, "undo", f.logFile, "--yes")
		equal(t, "the group's instance after undo", nil, a.tags()[inGroup])
	})
}

func TestARefusedWriteIsAWarningAndASuccess(t *testing.T) {
	scenario(t, func() {
		a, endpoint := home(), refusing(t, "Action=CreateTags")
		f, node := deploy(t, "tagger", endpoint), a.runInstance(owned)
		a.gains(t, nil, func() {
			contains(t, f.invoke(a.RunInstances(node)), `"status":"denied"`, `"written":0`)
			contains(t, f.log(), `"level":"WARN"`, a.root(node)+": ec2:CreateTags is denied")
			stdout, _ := clustertag(t, 0, "replay", awstest.File(t, "e.json", a.RunInstances(node)), "--yes", "--endpoint-url", endpoint)
			contains(t, stdout, "denied: "+a.root(node), "ec2:CreateTags")
		})
		t.Log(f.log())
	})
}

func TestTheSamplesCanBeInvokedAsTheyAre(t *testing.T) {
	scenario(t, func() {
		f := deploy(t, "tagger", moto)
		for _, sample := range must(filepath.Glob("../events/*.json")) {
			contains(t, f.invoke(string(must(os.ReadFile(sample)))), `"version":1`, `"changes":[]`)
		}
		contains(t, f.log(), "foreign-account")
	})
}

func TestVariablesOverrideTheFunctionsConfiguration(t *testing.T) {
	scenario(t, func() {
		a, config := home(), "CLUSTERTAG_CONFIG="+awstest.File(t, "tags.yaml", "cloudLabels: {K: 0012}")
		node := a.runInstance(owned)
		a.gains(t, nil, func() {
			contains(t, deploy(t, "tagger", moto, config, "CLUSTERTAG_DRY_RUN=true").invoke(a.RunInstances(node)), `"planned":2`)
		})
		a.gains(t, map[string]string{node: "K=0012", a.root(node): owned + " K=0012"}, func() { deploy(t, "tagger", moto, config).invoke(a.RunInstances(node)) })

		broken := deploy(t, "tagger", moto, config, "CLUSTERTAG_VOLUMES=all")
		broken.invoke("{}")
		contains(t, broken.log(), "cannot start", "CLUSTERTAG_VOLUMES")
	})
}

func TestOneBatchServesThreeAccountsInTwoRegions(t *testing.T) {
	scenario(t, func() {
		const refused = "333333333333"
		var accounts []*account
		var events, nodes []string
		for _, id := range []string{motoAccount, "222222222222", refused, "444444444444"} {
			for _, region := range []string{"us-east-1", "eu-west-1"} {
				a := enter(id, region)
				accounts, nodes, events = append(accounts, a), append(nodes, a.createGroup("nodes", "kubernetes.io/cluster/"+id+region+"=owned")), append(events, a.CreateGroup("nodes"))
			}
		}
		f := deploy(t, "tagger", refusing(t, "Action=AssumeRole", refused), "CLUSTERTAG_ROLE_NAME=clustertag-member")
		equal(t, "the answer", `{"batchItemFailures":[{"itemIdentifier":"8"}]}`, f.invoke(awstest.Batch(append(events, "garbage")...)))
		for i, a := range accounts {
			own := awstest.Tags("kubernetes.io/cluster/" + a.Account + a.Region + "=owned")
			want := tagsByID{"nodes": own, nodes[i]: own, a.root(nodes[i]): own}
			if a.Account == refused {
				want = tagsByID{"nodes": own}
			}
			equal(t, a.Account+" in "+a.Region, want, a.tags())
		}
		contains(t, f.log(), "sts:AssumeRole is denied on arn:aws:iam::"+refused+":role/clustertag-member", "unreadable message")
	})
}

// organization returns moto's own account, and a second one in its organization.
func organization() []*account {
	hub := home()
	client := organizations.NewFromConfig(hub.sdk)
	must(client.CreateOrganization(ctx, nil))
	created := must(client.CreateAccount(ctx, &organizations.CreateAccountInput{AccountName: aws.String("member"), Email: aws.String("member@example.com")}))
	return []*account{hub, enter(*created.CreateAccountStatus.AccountId, awstest.Region)}
}

func TestTheSweeperCoversTwoAccounts(t *testing.T) {
	scenario(t, func() {
		accounts := organization()
		nodes := []string{accounts[0].runInstance(owned), accounts[1].runInstance(owned)}
		queues := sqs.NewFromConfig(accounts[0].sdk)
		queue := must(queues.CreateQueue(ctx, &sqs.CreateQueueInput{QueueName: aws.String("events")})).QueueUrl
		sweeper := deploy(t, "sweeper", moto, "CLUSTERTAG_QUEUE_URL="+*queue, "CLUSTERTAG_ORGANIZATION_ID=o-1234567890")
		equal(t, "the sweeper's answer", `{"queued":2}`, sweeper.invoke("{}"))

		var bodies []string
		for _, m := range must(queues.ReceiveMessage(ctx, &sqs.ReceiveMessageInput{QueueUrl: queue, MaxNumberOfMessages: 10})).Messages {
			bodies = append(bodies, *m.Body)
		}
		tagger := deploy(t, "tagger", moto, "CLUSTERTAG_ROLE_NAME=clustertag-member")
		equal(t, "the tagger's answer", `{"batchItemFailures":[]}`, tagger.invoke(awstest.Batch(bodies...)))
		for i, a := range accounts {
			equal(t, "the root volume in "+a.Account, awstest.Tags(owned), a.tags()[a.root(nodes[i])])
		}
	})
}
