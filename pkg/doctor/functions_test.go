package doctor

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/deploy"
	"github.com/clustertag/clustertag/pkg/resource"
)

// functions serves Lambda and SQS for the stack "s". A function without variables does not exist.
type functions struct {
	variables map[string]resource.Tags
	disabled  string // the function whose trigger is off
	start     string // "fails", "crashes" without a log, or is "denied"; else the function starts
}

func (f functions) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	name, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/2015-03-31/functions/"), "/")
	const arnPrefix = "arn:aws:lambda:us-east-1:111122223333:function:"
	triggered := strings.TrimPrefix(r.FormValue("FunctionName"), arnPrefix)
	switch {
	case r.Header.Get("X-Amz-Target") != "":
		fmt.Fprint(w, `{"QueueUrl": "url", "Attributes": {"ApproximateNumberOfMessages": "3"}}`)
	case strings.HasSuffix(r.URL.Path, "/invocations"):
		f.invoke(w, r)
	case triggered != "":
		state := map[bool]string{true: "Disabled", false: "Enabled"}[triggered == f.disabled]
		fmt.Fprintf(w, `{"EventSourceMappings": [{"State": %q, "EventSourceArn": "arn:aws:sqs:us-east-1:111122223333:for-%s"}]}`, state, triggered)
	case f.variables[name] == nil:
		w.Header().Set("X-Amzn-Errortype", "ResourceNotFoundException")
		http.Error(w, "{}", http.StatusNotFound)
	default:
		text, _ := json.Marshal(f.variables[name])
		fmt.Fprintf(w, `{"FunctionArn": %q, "Environment": {"Variables": %s}}`, arnPrefix+name, text)
	}
}

func (f functions) invoke(w http.ResponseWriter, r *http.Request) {
	payload, _ := io.ReadAll(r.Body)
	switch {
	case f.start == "denied":
		w.Header().Set("X-Amzn-Errortype", "AccessDeniedException")
		http.Error(w, "{}", http.StatusForbidden)
	case f.start == "fails" && r.Header.Get("X-Amz-Log-Type") == "Tail":
		const log = "INIT_START\n" + `{"level":"ERROR","message":"cannot start","error":"cannot read the configuration"}` + "\n"
		w.Header().Set("X-Amz-Log-Result", base64.StdEncoding.EncodeToString([]byte(log)))
		fallthrough
	case f.start != "" || string(payload) != `{"Records": []}`:
		w.Header().Set("X-Amz-Function-Error", "Unhandled")
		fmt.Fprint(w, `{"errorType":"Runtime.ExitError"}`)
	default:
		fmt.Fprint(w, `{"batchItemFailures":[]}`)
	}
}

func serve(t *testing.T, handler http.Handler) aws.Config {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return aws.Config{Region: awstest.Region, BaseEndpoint: &server.URL, Credentials: aws.AnonymousCredentials{}}
}

func TestAFailedStartNamesItsCause(t *testing.T) {
	for start, cause := range map[string]string{"fails": "cannot read the configuration", "crashes": "Runtime.ExitError"} {
		check := Deployment{SDK: serve(t, functions{start: start})}.checkStart(t.Context(), function{name: "s-tagger"})
		if check.Status != Failed || !strings.Contains(check.Message, cause) {
			t.Errorf("%s: got %+v", start, check)
		}
	}
}

func TestTheDeployedFunctionsAreComparedWithTheRun(t *testing.T) {
	path, dry := awstest.File(t, "tags.yaml", "inherit: [Team]"), awstest.File(t, "dry.yaml", "dryRun: true")
	inLayer := func(path string) string {
		file, err := deploy.OpenFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return "CLUSTERTAG_CONFIG=/opt/" + file.Digest() + ".pack "
	}
	noFile := inLayer(awstest.File(t, "empty.yaml", ""))
	for _, c := range []struct{ name, path, variables, worker, disabled, start, want string }{
		{name: "as given", path: path, variables: inLayer(path) + "CLUSTERTAG_INHERIT=Team CLUSTERTAG_VOLUMES=", want: "ok ok ok ok ok ok"},
		{name: "in a variable", path: path, variables: "CLUSTERTAG_CONFIG= CLUSTERTAG_CONFIG_DATA=H4sI", want: "ok unknown unknown ok ok ok"},
		{name: "no file", variables: noFile, want: "ok ok ok ok ok ok"},
		{name: "dry by the parameter", path: path, variables: inLayer(path) + "CLUSTERTAG_DRY_RUN=true", want: "ok warning ok ok ok ok"},
		{name: "dry by the file", path: dry, variables: inLayer(dry), want: "ok warning ok ok ok ok"},
		{name: "another file", path: path, variables: inLayer(dry), want: "ok unknown failed ok ok ok"},
		{name: "no file deployed", path: path, variables: noFile, want: "ok unknown failed ok ok ok"},
		{name: "no file given", variables: inLayer(path), want: "ok unknown unknown ok ok ok"},
		{name: "a parameter overrides it", path: path, variables: inLayer(path) + "CLUSTERTAG_CLUSTERS=staging", want: "ok ok warning ok ok ok"},
		{name: "in the zip", path: path, variables: "CLUSTERTAG_CONFIG=/var/task/clustertag.yaml", want: "ok unknown unknown ok ok ok"},
		{name: "a worker that differs", path: path, variables: inLayer(path), worker: "CLUSTERTAG_DRY_RUN=true", want: "ok ok ok ok failed ok"},
		{name: "no worker", path: path, variables: inLayer(path), worker: "none", want: "ok ok ok ok failed"},
		{name: "no events", path: path, variables: inLayer(path), disabled: "s-tagger", want: "ok ok ok failed ok ok"},
		{name: "no sweeps", path: path, variables: inLayer(path), disabled: "s-worker", want: "ok ok ok ok ok failed"},
		{name: "a layer without the file", path: path, variables: inLayer(path), start: "fails", want: "failed ok ok ok"},
		{name: "no right to invoke", path: path, variables: inLayer(path), start: "denied", want: "unknown ok unknown ok ok ok"},
		{name: "a member account", want: "unknown"},
	} {
		f := functions{variables: map[string]resource.Tags{}, disabled: c.disabled, start: c.start}
		if c.variables != "" {
			f.variables["s-tagger"] = awstest.Tags(c.variables + " " + queueVariable + "=https://host/111122223333/for-s-worker")
			f.variables["s-worker"] = awstest.Tags(c.variables + " " + c.worker)
		}
		maps.DeleteFunc(f.variables, func(_ string, variables resource.Tags) bool { return variables.Has("none") })
		cfg := awstest.ConfigAt(t, c.path)
		checks := Deployment{SDK: serve(t, f), Stack: "s", Config: &cfg, ConfigFile: c.path}.Check(t.Context())
		var statuses []string
		for _, check := range checks {
			statuses = append(statuses, string(check.Status))
		}
		if strings.Join(statuses, " ") != c.want {
			t.Errorf("%s: want %s, got %+v", c.name, c.want, checks)
		}
	}
}
