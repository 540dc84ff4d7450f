package main

import (
	"net/http"
	"strings"
	"testing"

	"github.com/clustertag/clustertag/internal/awstest"
)

func TestAListOfRegionsThatCannotBeReadIsAFindingAndAFailure(t *testing.T) {
	const member = "222222222222"
	for _, c := range []struct {
		action, code string
		exitCode     int
		want         string
	}{
		{},
		{"AssumeRole", "Throttling", 1, "regions could not be listed, so none was covered: sts:AssumeRole"},
		{"DescribeRegions", "UnauthorizedOperation", 1, "regions could not be listed, so none was covered: ec2:DescribeRegions"},
		{"AssumeRole", "AccessDenied", 0, "sts:AssumeRole is denied"},
	} {
		account, refused := awstest.Clusters(1, 1).Build(), false
		server := &awstest.Server{Accounts: map[string]*awstest.Account{member: account}, Regions: []string{"eu-west-1", "us-east-1", "us-west-2"}}
		run := inFolderWith(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if c.action != "" && r.FormValue("Action") == c.action && !refused {
				refused = true // only the first call fails
				awstest.QueryError(w, c.code, "")
				return
			}
			server.ServeHTTP(w, r)
		}))
		t.Setenv("AWS_MAX_ATTEMPTS", "1")
		out := run(c.exitCode, "sweep", "--accounts", member, "--role-name", "tagger", "--all-regions", "--yes")
		wantRegions := 0
		if c.action == "" {
			wantRegions = 3
		} else {
			mustContain(t, out, ": "+member+" (", c.want)
		}
		if got := strings.Count(out, "writing to the AWS account"); got != wantRegions {
			t.Errorf("%s of %s: %d regions are swept, want %d:\n%s", c.code, c.action, got, wantRegions, out)
		}
	}
}
