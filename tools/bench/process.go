package main

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/clustertag/clustertag/internal/awstest"
)

// invoke starts a function, plays Lambda's side of the runtime API for the
// payloads, and times it from the start to the last answer.
func (b *bench) invoke(binary string, env []string, payloads ...string) result {
	next, answers := make(chan string, 1), make(chan string, 1)
	runtimeAPI := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			answers <- r.URL.Path + " " + string(must(io.ReadAll(r.Body)))
			w.WriteHeader(http.StatusAccepted)
			return
		}
		select {
		case payload := <-next:
			w.Header().Set("Lambda-Runtime-Aws-Request-Id", "1")
			w.Header().Set("Lambda-Runtime-Deadline-Ms", strconv.FormatInt(time.Now().Add(cmp.Or(b.timeout, 15*time.Minute)).UnixMilli(), 10))
			fmt.Fprint(w, payload)
		case <-r.Context().Done():
		}
	}))

	var output bytes.Buffer
	cmd := exec.Command(b.path(binary))
	cmd.Env = append(append(awstest.Environment(b.endpoint), env...), "AWS_LAMBDA_RUNTIME_API="+strings.TrimPrefix(runtimeAPI.URL, "http://"))
	cmd.Stdout, cmd.Stderr = &output, &output
	start, ended := time.Now(), make(chan error)
	must(0, cmd.Start())
	go func() { ended <- cmd.Wait() }()
	handedBack := 0
	for _, payload := range payloads {
		next <- payload
		select {
		case err := <-ended:
			log.Fatalf("%s ended: %v\n%s", binary, err, &output)
		case answer := <-answers:
			if !strings.Contains(answer, "/response ") {
				must(0, cmd.Process.Kill())
				log.Fatalf("%s failed: %s", binary, answer)
			}
			handedBack += strings.Count(answer, "itemIdentifier")
		}
	}
	r := result{took: time.Since(start), peakMB: peakMB(cmd), handedBack: handedBack}
	must(0, cmd.Process.Kill())
	<-ended
	runtimeAPI.Close()
	r.warns = strings.Count(output.String(), `"level":"WARN"`)
	return r
}

// peakMB returns the most memory that a running process has held. The figure of
// wait4 would not do: it starts at the size of the parent.
func peakMB(cmd *exec.Cmd) float64 {
	status := must(os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid)))
	return must(strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s+(\d+) kB`).FindSubmatch(status)[1]), 64)) / 1024
}

// runCustodian runs Cloud Custodian with a file of policies.
func (b *bench) runCustodian(policies string) result {
	must(0, os.WriteFile(b.path("policies.yaml"), []byte(policies), 0o600))
	// With its cache on, the second policy would not see what the first one wrote.
	scratch := must(os.MkdirTemp(b.dir, "custodian"))
	cmd := exec.Command(b.custodian, "run", "--output-dir", scratch, "--cache-period", "0", b.path("policies.yaml"))
	cmd.Env = append(awstest.Environment(b.endpoint), "PATH="+os.Getenv("PATH"), "HOME="+scratch)
	start := time.Now()
	// It exits with 2 when a policy fails, which shows in the tags that it leaves.
	out, err := cmd.CombinedOutput()
	if err != nil && cmd.ProcessState.ExitCode() != 2 {
		log.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return result{took: time.Since(start)}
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
