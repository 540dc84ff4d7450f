package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/clustertag/clustertag/internal/awstest"
)

// showAlternatives shows the one-at-a-time handler and Cloud Custodian on a launch of 1,000, and returns Custodian's rows.
func (b *bench) showAlternatives(work string, account func() *awstest.Account) (custodian []*row) {
	b.show(work+": one at a time", median(b.side(bare, account, launch(0, 1000)))).withUntagged()
	for _, p := range custodianPolicies(account()) {
		custodian = append(custodian, b.showCustodian(work, p[0], account, p[1])...)
	}
	return custodian
}

// showCustodian shows Cloud Custodian with an action, and returns its row, or none if it is not measured.
func (b *bench) showCustodian(work, action string, account func() *awstest.Account, policies string) []*row {
	if b.custodian == "" {
		return nil
	}
	r := median(func() result { return b.measure(account(), func() result { return b.runCustodian(policies) }) })
	return []*row{b.show(work+": Custodian, `"+action+"`", r).withUntagged()}
}

// runCustodian runs Cloud Custodian with a file of policies.
func (b *bench) runCustodian(policies string) result {
	// With its cache on, the second policy would not see what the first one wrote.
	scratch := b.newFolder()
	cmd := exec.Command(b.custodian, "run", "--output-dir", scratch, "--cache-period", "0", b.writeFile("policies.yaml", policies))
	cmd.Env = append(awstest.Environment(b.endpoint), "PATH="+os.Getenv("PATH"), "HOME="+scratch)
	start := time.Now()
	// It exits with 2 when a policy fails, which shows in the tags that it leaves.
	out, err := cmd.CombinedOutput()
	if err != nil && cmd.ProcessState.ExitCode() != 2 {
		log.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return result{took: time.Since(start), cpu: cpuTime(cmd)}
}

// custodianPolicies returns two ways to tag an account's nodes and their volumes, each with its name.
func custodianPolicies(a *awstest.Account) [][2]string {
	byGroup, keys := "policies:", []string{}
	for _, g := range a.State().AutoScalingGroups {
		byGroup += fmt.Sprintf(custodianTag, *g.AutoScalingGroupName, *g.Tags[0].Key)
		keys = append(keys, *g.Tags[0].Key)
	}
	return [][2]string{{"tag", byGroup}, {"copy-related-tag", fmt.Sprintf(custodianCopy, strings.Join(keys, ", "))}}
}

// custodianTag takes a group's name and its cluster key.
const custodianTag = `
  - name: %[1]s-instances
    resource: ec2
    filters: [{"tag:aws:autoscaling:groupName": %[1]s}, {"tag:%[2]s": absent}]
    actions: [{type: tag, key: %[2]s, value: owned}]
  - name: %[1]s-volumes
    resource: ebs
    filters: [{type: instance, key: "tag:aws:autoscaling:groupName", value: %[1]s}, {"tag:%[2]s": absent}]
    actions: [{type: tag, key: %[2]s, value: owned}]`

// custodianCopy takes the cluster keys.
const custodianCopy = `
policies:
  - name: nodes
    resource: ec2
    filters: [{"tag:aws:autoscaling:groupName": present}]
    actions: [{type: copy-related-tag, resource: asg, key: "tag:aws:autoscaling:groupName", tags: [%[1]s], skip_missing: true}]
  - name: volumes
    resource: ebs
    actions: [{type: copy-related-tag, resource: ec2, key: "Attachments[0].InstanceId", tags: [%[1]s], skip_missing: true}]
`

// custodianLabel takes a resource type of Cloud Custodian, its filters and its tags.
const custodianLabel = `
  - name: %[1]s
    resource: %[1]s
    filters: [%[2]s{"tag:Team": absent}]
    actions: [{type: tag, tags: {%[3]sTeam: web}}]`
