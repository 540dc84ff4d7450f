package main

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/report"
)

// serve serves an account, points this process's environment at it, and returns its URL.
func serve(t *testing.T, account *awstest.Account) string {
	return serveHandler(t, &awstest.Server{Accounts: map[string]*awstest.Account{awstest.AccountID: account}})
}

func serveHandler(t *testing.T, aws http.Handler) string {
	server := httptest.NewServer(aws)
	t.Cleanup(server.Close)
	for _, variable := range append(awstest.Environment(server.URL), "AWS_PROFILE=", "XDG_STATE_HOME="+t.TempDir(), "GORACE=atexit_sleep_ms=0") {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	return server.URL
}

func TestCtrlCStillPrintsWhatWasWritten(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	account := new(awstest.Builder).Nodes("g", "a", 0, 2, "").Nodes("h", "b", 2, 2, "").Build()
	account.Before = func(_ context.Context, c awstest.Call) error {
		if c.Action == "ec2:CreateTags" {
			interrupt()
		}
		return nil
	}
	endpoint := serve(t, account)
	t.Setenv("AWS_ENDPOINT_URL_EC2", "http://127.0.0.1:9") // the flag must win over this

	var stdout, stderr bytes.Buffer
	code := (&app{stdout: &stdout, stderr: &stderr}).run(ctx, []string{"sweep", "--yes", "--output", "json", "--endpoint-url", endpoint})
	var r report.Report
	if err := json.Unmarshal(stdout.Bytes(), &r); err != nil || code != 1 || r.Summary.Written != 4 || r.Summary.Failed != 4 {
		t.Fatalf("exit code %d, %+v, %v\n%s", code, r.Summary, err, &stderr)
	}
	for _, c := range r.Changes {
		if tagged := len(account.Tags()[c.Resource].Clusters()) > 0; tagged != (c.Status == report.Written) {
			t.Errorf("%s is reported as %s", c.Resource, c.Status)
		}
	}
}
