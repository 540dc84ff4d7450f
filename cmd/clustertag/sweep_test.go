package main

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/report"
)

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
	server := httptest.NewServer(&awstest.Server{Accounts: map[string]*awstest.Account{awstest.AccountID: account}})
	defer server.Close()
	for _, variable := range append(awstest.Environment(server.URL), "AWS_PROFILE=", "AWS_ENDPOINT_URL_EC2=http://127.0.0.1:9") {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}

	var stdout, stderr bytes.Buffer
	code := (&app{stdout: &stdout, stderr: &stderr}).run(ctx, []string{"sweep", "--yes", "--output", "json", "--endpoint-url", server.URL})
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
