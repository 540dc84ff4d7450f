//go:build e2e

package e2e

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
)

// This file turns the functions' calls into IAM's requests, and has an evaluator that is not ours judge them.

// role is a deployed role.
type role struct {
	account, arn  string
	policy, trust json.RawMessage
}

// iamRequest is one action on one resource. A call makes one for each of its resources.
type iamRequest struct {
	by               *role
	action, resource string
	keys             []string
}

func (r iamRequest) String() string {
	return fmt.Sprint(r.by.arn, " ", r.action, " ", r.resource, " ", r.keys)
}

// auditor keeps the requests of the functions of one organization, which has one member account.
type auditor struct {
	organization string
	memberRole   *role

	mu       sync.Mutex
	requests []iamRequest
}

var signature = regexp.MustCompile(`Credential=([^/]+)/[^/]+/([^/]+)/([^/]+)/`)

// endpointFor returns the URL of a moto for a function that has the role.
func (a *auditor) endpointFor(t *testing.T, own *role) string {
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(moto)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body := must(io.ReadAll(r.Body))
		signed := signature.FindStringSubmatch(r.Header.Get("Authorization"))
		c := call{by: own, region: signed[2], service: signed[3], request: r, body: body}
		if signed[1] != "testing" { // the only other credentials are the member role's
			c.by = a.memberRole
		}
		a.mu.Lock()
		a.requests = append(a.requests, c.requests()...)
		a.mu.Unlock()
		r.Body = io.NopCloser(bytes.NewReader(body))
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

type call struct {
	by              *role
	region, service string
	request         *http.Request
	body            []byte
}

func (c call) arn(resource string) string {
	return fmt.Sprintf("arn:aws:%s:%s:%s:%s", c.service, c.region, c.by.account, resource)
}

func (c call) requests() (requests []iamRequest) {
	var action string
	var resources, keys []string
	switch c.service {
	case "eks":
		action, resources = "DescribeCluster", []string{c.arn("cluster/" + path.Base(c.request.URL.Path))}
		if cluster, nodegroup, ok := strings.Cut(c.request.URL.Path, "/node-groups/"); ok {
			action, resources = "DescribeNodegroup", []string{c.arn("nodegroup/" + path.Base(cluster) + "/" + nodegroup + "/1a2b")}
		}
	case "sqs", "organizations":
		action, resources = c.jsonRequest()
	default:
		action, resources, keys = c.formRequest()
	}
	if action == "GetCallerIdentity" { // it needs no permission
		return nil
	}
	if len(resources) == 0 {
		resources = []string{"*"}
	}
	for _, resource := range resources {
		requests = append(requests, iamRequest{c.by, c.service + ":" + action, resource, keys})
	}
	return requests
}

func (c call) jsonRequest() (action string, resources []string) {
	var in struct{ QueueURL, QueueName, ResourceID string }
	must(0, json.Unmarshal(c.body, &in))
	_, action, _ = strings.Cut(c.request.Header.Get("X-Amz-Target"), ".")
	switch {
	case c.service == "sqs":
		return strings.TrimSuffix(action, "Batch"), []string{c.arn(cmp.Or(in.QueueName, path.Base(in.QueueURL)))}
	case in.ResourceID != "":
		return action, []string{"arn:aws:organizations::" + c.by.account + ":account/o-1234567890/" + in.ResourceID}
	}
	return action, nil
}

var ec2Types = map[string]string{
	"i": "instance", "vol": "volume", "fleet": "fleet", "snap": "snapshot", "eni": "network-interface", "eipalloc": "elastic-ip", "sg": "security-group",
}

func (c call) formRequest() (action string, resources, keys []string) {
	form := must(url.ParseQuery(string(c.body)))
	action = form.Get("Action")
	if strings.HasPrefix(action, "Describe") {
		return action, nil, nil
	}
	for field := range form {
		value := form.Get(field)
		switch {
		case strings.HasSuffix(field, ".Key"):
			keys = append(keys, value)
		case field == "RoleArn", strings.HasPrefix(field, "ResourceArns."):
			resources = append(resources, value)
		case strings.HasPrefix(field, "LoadBalancerNames."):
			resources = append(resources, c.arn("loadbalancer/"+value))
		case strings.HasSuffix(field, ".ResourceId"):
			resources = append(resources, c.arn("autoScalingGroup:1a2b:autoScalingGroupName/"+value))
		case strings.HasPrefix(value, "snap-"):
			resources = append(resources, "arn:aws:ec2:"+c.region+"::snapshot/"+value)
		case strings.HasPrefix(field, "ResourceId."):
			prefix, _, _ := strings.Cut(value, "-")
			resources = append(resources, c.arn(ec2Types[prefix]+"/"+value))
		}
	}
	return action, slices.Compact(resources), keys
}

// allowed returns the evaluator's verdict on each request.
func (a *auditor) allowed(requests []iamRequest) (allowed []bool) {
	type policy struct {
		Name   string          `json:"name"`
		Policy json.RawMessage `json:"policy"`
	}
	type resource struct {
		Resource  string `json:"resource"`
		AccountID string `json:"accountId"`
	}
	type requestContext struct {
		Keys         []string `json:"aws:TagKeys,omitempty"`
		Organization string   `json:"aws:ResourceOrgID"`
	}
	type simulation struct {
		Request struct {
			Principal string         `json:"principal"`
			Action    string         `json:"action"`
			Resource  resource       `json:"resource"`
			Context   requestContext `json:"contextVariables"`
		} `json:"request"`
		Policies []policy        `json:"identityPolicies"`
		Trust    json.RawMessage `json:"resourcePolicy,omitempty"`
	}
	simulations := make([]simulation, len(requests))
	for i, r := range requests {
		s := &simulations[i]
		s.Request.Principal, s.Request.Action = r.by.arn, r.action
		s.Request.Resource, s.Request.Context = resource{r.resource, r.by.account}, requestContext{r.keys, a.organization}
		s.Policies = []policy{{"inline", r.by.policy}}
		if r.action == "sts:AssumeRole" {
			s.Request.Resource.AccountID, s.Trust = a.memberRole.account, a.memberRole.trust
		}
	}
	cmd := exec.Command(filepath.Join(tools, "node"), "testdata/evaluate.js")
	cmd.Env = append(cmd.Environ(), "NODE_PATH="+filepath.Join(tools, "../iam/node_modules"))
	cmd.Stdin = bytes.NewReader(must(json.Marshal(simulations)))
	out, err := cmd.CombinedOutput()
	var verdicts []string
	if err != nil || json.Unmarshal(out, &verdicts) != nil || len(verdicts) != len(requests) {
		panic(fmt.Sprintf("the evaluator: %v\n%s", err, out))
	}
	for _, verdict := range verdicts {
		allowed = append(allowed, verdict == "Allowed")
	}
	return allowed
}

// check fails the test for each request whose verdict is not the wanted one.
func (a *auditor) check(t *testing.T, wantAllowed bool, requests []iamRequest) {
	t.Helper()
	for i, allowed := range a.allowed(requests) {
		if allowed != wantAllowed {
			t.Errorf("%s: allowed is %t", requests[i], allowed)
		}
	}
}

// forbiddenWhateverIsInherited returns writes that no configuration may let a role make.
func forbiddenWhateverIsInherited(by *role) (requests []iamRequest) {
	const clusterKey, legacyKey = "kubernetes.io/cluster/prod", "KubernetesCluster"
	arn := func(service, resource string) string {
		return call{by: by, region: "us-east-1", service: service}.arn(resource)
	}
	add := func(action, resource string, keys ...string) {
		requests = append(requests, iamRequest{by, action, resource, keys})
	}
	for _, key := range []string{clusterKey, legacyKey} {
		for _, resource := range []string{"fleet/fleet-1", "network-interface/eni-1", "elastic-ip/eipalloc-1", "security-group/sg-1"} {
			add("ec2:CreateTags", arn("ec2", resource), "Team", key)
		}
		add("ec2:CreateTags", "arn:aws:ec2:us-east-1::snapshot/snap-1", key)
		add("elasticloadbalancing:AddTags", arn("elasticloadbalancing", "loadbalancer/net/web/1"), key)
		add("elasticloadbalancing:AddTags", arn("elasticloadbalancing", "targetgroup/web/1"), key)
	}
	add("autoscaling:CreateOrUpdateTags", arn("autoscaling", "autoScalingGroup:1a2b:autoScalingGroupName/nodes"), clusterKey, legacyKey)
	add("ec2:CreateTags", arn("ec2", "subnet/subnet-1"), "Team")
	add("ec2:CreateTags", arn("ec2", "instance/i-1"))
	add("ec2:CreateTags", "arn:aws:ec2:us-east-1:999999999999:instance/i-1", "Team")
	for _, key := range []string{"Team", clusterKey, "clustertag:written"} {
		add("ec2:DeleteTags", arn("ec2", "instance/i-1"), key)
		add("ec2:DeleteTags", arn("ec2", "volume/vol-1"), key)
		add("autoscaling:DeleteTags", arn("autoscaling", "autoScalingGroup:1a2b:autoScalingGroupName/nodes"), key)
		add("elasticloadbalancing:RemoveTags", arn("elasticloadbalancing", "loadbalancer/net/web/1"), key)
	}
	add("ec2:TerminateInstances", arn("ec2", "instance/i-1"))
	return requests
}

// forbidden adds the keys that a configuration without patterns does not name.
func forbidden(by *role) []iamRequest {
	requests := forbiddenWhateverIsInherited(by)
	for _, key := range []string{"Other", "clustertag:ignore", "karpenter.sh/nodepool"} {
		requests = append(requests, iamRequest{by, "ec2:CreateTags", "arn:aws:ec2:us-east-1:" + by.account + ":instance/i-1", []string{"Team", key}})
	}
	return requests
}
