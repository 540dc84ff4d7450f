//go:build e2e

package e2e

import (
	"archive/zip"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	ebtypes "github.com/aws/aws-sdk-go-v2/service/eventbridge/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/internal/cfntest"
)

// This file reads what the modules have made in moto, and plays the parts of AWS that moto does not.

// getFromLambda decodes an answer of Lambda's API.
func getFromLambda(resource string, into any) {
	r := must(http.NewRequest(http.MethodGet, moto+resource, nil))
	r.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=testing/20260101/"+awstest.Region+"/lambda/aws4_request") // moto finds the service here
	response, err := http.DefaultClient.Do(r)
	must(0, err)
	defer response.Body.Close()
	must(0, json.NewDecoder(response.Body).Decode(into))
}

// deployedFunction is a function in moto.
type deployedFunction struct {
	Role        string
	Layers      []struct{ Arn string }
	Environment struct{ Variables map[string]string }
}

func functionNamed(name string) deployedFunction {
	var f struct{ Configuration deployedFunction }
	getFromLambda("/2015-03-31/functions/"+name, &f)
	return f.Configuration
}

// environment returns the function's variables, with a folder that has its layer in place of /opt.
// moto does not give a layer's content back, so it is taken from the zip that has the same hash.
func (f deployedFunction) environment(tofu awstest.Tofu) (env []string) {
	fields := strings.Split(f.Layers[0].Arn, ":")
	var layer struct{ Content struct{ CodeSha256 string } }
	getFromLambda("/2018-10-31/layers/"+fields[6]+"/versions/"+fields[7], &layer)
	opt := tofu.T.TempDir()
	for _, name := range must(filepath.Glob(filepath.Join(tofu.Folder, ".terraform/clustertag/*.zip"))) {
		if sum := sha256.Sum256(must(os.ReadFile(name))); base64.StdEncoding.EncodeToString(sum[:]) == layer.Content.CodeSha256 {
			archive := must(zip.OpenReader(name))
			must(0, os.CopyFS(opt, archive))
			must(0, archive.Close())
		}
	}
	for key, value := range f.Environment.Variables {
		env = append(env, key+"="+strings.Replace(value, "/opt/", opt+"/", 1))
	}
	return env
}

func (f deployedFunction) role(hub *account) *role {
	client, name := iam.NewFromConfig(hub.sdk), aws.String(path.Base(f.Role))
	policies := must(client.ListRolePolicies(ctx, &iam.ListRolePoliciesInput{RoleName: name})).PolicyNames
	if len(policies) != 1 {
		panic(fmt.Sprint(f.Role, " has the policies ", policies))
	}
	document := must(client.GetRolePolicy(ctx, &iam.GetRolePolicyInput{RoleName: name, PolicyName: &policies[0]})).PolicyDocument
	return &role{account: hub.Account, arn: f.Role, policy: json.RawMessage(must(url.PathUnescape(*document)))}
}

// invoking returns the URL of a moto whose invocations go to a function in the emulator. moto itself would need Docker for them.
func invoking(t *testing.T, f function) string {
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(moto)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "/invocations") {
			proxy.ServeHTTP(w, r)
			return
		}
		answer := f.invoke(string(must(io.ReadAll(r.Body))))
		if answer != `{"batchItemFailures":[]}` { // the emulator does not set Lambda's headers
			w.Header().Set("X-Amz-Function-Error", "Unhandled")
			w.Header().Set("X-Amz-Log-Result", base64.StdEncoding.EncodeToString([]byte(f.log())))
		}
		fmt.Fprint(w, answer)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// deployedMemberRole returns the role that the deployed StackSet makes in an account, as moto itself makes none.
func deployedMemberRole(t *testing.T, hub *account, member string, overrides map[string]string) *role {
	set := must(cloudformation.NewFromConfig(hub.sdk).DescribeStackSet(ctx, &cloudformation.DescribeStackSetInput{StackSetName: aws.String("clustertag-members")})).StackSet
	given := map[string]string{}
	for _, p := range set.Parameters {
		given[*p.ParameterKey] = aws.ToString(p.ParameterValue)
	}
	s := cfntest.Deploy(t, []byte(*set.TemplateBody), given)
	s.Values["AWS::AccountId"] = member
	for name, value := range overrides {
		s.Values[name] = value
	}
	type properties struct { // the documents are passed on as JSON, unread
		Name     string `yaml:"RoleName"`
		Trust    any    `yaml:"AssumeRolePolicyDocument"`
		Policies []struct {
			Document any `yaml:"PolicyDocument"`
		} `yaml:"Policies"`
	}
	made := cfntest.Resources[properties](s, "AWS::IAM::Role")["MemberRole"]
	return &role{member, "arn:aws:iam::" + member + ":role/" + made.Name, must(json.Marshal(made.Policies[0].Document)), must(json.Marshal(made.Trust))}
}

// queue is one of the module's queues.
type queue struct {
	client    *sqs.Client
	name, url string
}

// takeOverQueue makes a queue again without its function, which moto would try to run in Docker.
func takeOverQueue(hub *account, name string) queue {
	client := sqs.NewFromConfig(hub.sdk)
	must(client.DeleteQueue(ctx, &sqs.DeleteQueueInput{QueueUrl: must(client.GetQueueUrl(ctx, &sqs.GetQueueUrlInput{QueueName: &name})).QueueUrl}))
	return queue{client, name, *must(client.CreateQueue(ctx, &sqs.CreateQueueInput{QueueName: &name})).QueueUrl}
}

// deliver gives every message of the queue to a function, in batches of a size, and returns their bodies.
func (q queue) deliver(t *testing.T, f function, size int32) (bodies []string) {
	t.Helper()
	for {
		messages := must(q.client.ReceiveMessage(ctx, &sqs.ReceiveMessageInput{QueueUrl: &q.url, MaxNumberOfMessages: size})).Messages
		if len(messages) == 0 {
			return bodies
		}
		var batch events.SQSEvent
		for _, m := range messages {
			record := awstest.Message(*m.MessageId, withSendersAccount(*m.Body), 1)
			record.EventSourceARN = "arn:aws:sqs:" + awstest.Region + ":" + motoAccount + ":" + q.name
			batch.Records, bodies = append(batch.Records, record), append(bodies, record.Body)
			must(q.client.DeleteMessage(ctx, &sqs.DeleteMessageInput{QueueUrl: &q.url, ReceiptHandle: m.ReceiptHandle}))
		}
		equal(t, "the answer to "+q.name, `{"batchItemFailures":[]}`, f.invoke(string(must(json.Marshal(batch)))))
	}
}

// putEvents puts events on the hub's bus, as the members' rules do. moto loses the envelope's account, so it goes along in resources.
func putEvents(hub *account, bodies ...string) {
	for _, body := range bodies {
		var e struct {
			Source, Account string
			DetailType      string `json:"detail-type"`
			Detail          json.RawMessage
		}
		must(0, json.Unmarshal([]byte(body), &e))
		must(eventbridge.NewFromConfig(hub.sdk).PutEvents(ctx, &eventbridge.PutEventsInput{Entries: []ebtypes.PutEventsRequestEntry{{
			EventBusName: aws.String("clustertag"), Source: &e.Source, DetailType: &e.DetailType, Detail: aws.String(string(e.Detail)), Resources: []string{e.Account},
		}}}))
	}
}

// withSendersAccount gives an event of putEvents its account back.
func withSendersAccount(body string) string {
	var fields map[string]json.RawMessage
	var e struct{ Resources []json.RawMessage }
	must(0, json.Unmarshal([]byte(body), &fields))
	must(0, json.Unmarshal([]byte(body), &e))
	if len(e.Resources) == 1 {
		fields["account"] = e.Resources[0]
	}
	return string(must(json.Marshal(fields)))
}
