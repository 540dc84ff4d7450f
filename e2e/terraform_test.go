//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/clustertag/clustertag/internal/awstest"
)

func newTofu(t *testing.T) awstest.Tofu {
	tofu := awstest.Tofu{T: t, Folder: t.TempDir(), Endpoint: motoForProvider(t)}
	must(0, os.Symlink(filepath.Join(built, "bundle"), filepath.Join(tofu.Folder, "clustertag")))
	return tofu
}

// documented returns the nth block of Terraform in the page on it.
func documented(n int) string {
	return regexp.MustCompile("(?s)```hcl\n(.*?)```").FindAllStringSubmatch(string(must(os.ReadFile("../docs/terraform.md"))), -1)[n][1]
}

func TestTheModuleAppliesStaysAndIsDestroyed(t *testing.T) {
	scenario(t, func() {
		a, tofu := home(), newTofu(t)
		tofu.Write("tags.yaml", "cloudLabels: {CostCenter: 0012}\nresources: [snapshots]")
		tofu.Write("main.tf", documented(0))
		tofu.Run(0, "get")
		tofu.Run(0, "apply", "-auto-approve")
		tofu.Run(0, "plan", "-detailed-exitcode")

		doctor := func(f function) string {
			checks, _ := clustertag(t, 1, "doctor", "--config", filepath.Join(tofu.Folder, "tags.yaml"), "--endpoint-url", invoking(t, f)) // there is no trail
			return regexp.MustCompile(" +").ReplaceAllString(checks, " ")
		}
		node, env := a.runInstance(owned), functionNamed("clustertag-tagger").environment(tofu)
		tagger := deploy(t, unzipped(t, "tagger"), moto, env...)
		a.gains(t, nil, func() {
			contains(t, doctor(tagger), "ok role", "ok rules", "ok start", "1 failed")
			contains(t, tagger.invoke(a.RunInstances(node)), `"planned":2`, `"CostCenter":"0012"`)
		})
		withEmptyLayer := deploy(t, unzipped(t, "tagger"), moto, "CLUSTERTAG_CONFIG="+filepath.Join(t.TempDir(), "0.pack"))
		contains(t, doctor(withEmptyLayer), "failed start", "cannot read the configuration", "2 failed")

		tofu.Write("tags.yaml", "cloudLabels: {CostCenter: 0013}\nresources: [snapshots]")
		contains(t, tofu.Run(2, "plan", "-detailed-exitcode"), "aws_lambda_layer_version.config must be replaced", "1 to add, 3 to change, 1 to destroy")

		tofu.Run(0, "destroy", "-auto-approve")
		equal(t, "queues", 0, len(must(sqs.NewFromConfig(a.sdk).ListQueues(ctx, nil)).QueueUrls))
		equal(t, "roles", 0, len(must(iam.NewFromConfig(a.sdk).ListRoles(ctx, nil)).Roles))
		equal(t, "rules", 0, len(must(eventbridge.NewFromConfig(a.sdk).ListRules(ctx, nil)).Rules))
		equal(t, "the function's variables", nil, functionNamed("clustertag-tagger").Environment.Variables)
	})
}

func TestTerraformSeesNoDriftAfterASweepAndStillWritesItsOwnTags(t *testing.T) {
	scenario(t, func() {
		a, tofu := home(), newTofu(t)
		code := string(must(os.ReadFile("testdata/managed.tf")))
		config := awstest.File(t, "tags.yaml", "cloudLabels: {Team: platform}\ntagGroups: true\ndefaultName: true")
		tofu.Write("terraform.tfvars", fmt.Sprintf("ami = %q", *a.image))
		tofu.Write("main.tf", code)
		tofu.Run(0, "apply", "-auto-approve")
		output := func(name string) string { return tofu.Run(0, "output", "-raw", name) }
		instance, launched := output("instance"), *a.group("nodes").Instances[0].InstanceId
		const labels = " Team=platform Name=prod-worker"
		a.gains(t, map[string]string{
			instance: labels, a.root(instance): owned + labels, "nodes": labels, launched: owned + labels, a.root(launched): owned + labels,
		}, func() { clustertag(t, 0, "sweep", "--config", config, "--yes") })
		contains(t, tofu.Run(2, "plan", "-detailed-exitcode"), "0 to add, 2 to change, 0 to destroy")

		snippets, _ := clustertag(t, 0, "keys", "--config", config, "--clusters", "prod", "--format", "terraform-lifecycle")
		for _, m := range regexp.MustCompile(`(?ms)^(# aws_\w+\n).*?^}\n`).FindAllStringSubmatch(snippets, -1) {
			code = strings.Replace(code, m[1], m[0], 1)
		}
		tofu.Write("main.tf", code)
		tofu.Run(0, "plan", "-detailed-exitcode")

		changed := []string{"-var", "team=second", "-var", "ownership=owned"}
		a.gains(t, map[string]string{output("subnet"): owned + " Team=second", instance: "Owner=second"}, func() {
			tofu.Run(0, "apply", append(changed, "-auto-approve")...)
		})
		queue := must(sqs.NewFromConfig(a.sdk).ListQueueTags(ctx, &sqs.ListQueueTagsInput{QueueUrl: aws.String(output("queue"))}))
		equal(t, "the queue's tags", map[string]string{"Team": "second"}, queue.Tags)
		tofu.Run(0, "plan", append(changed, "-detailed-exitcode")...)
	})
}
