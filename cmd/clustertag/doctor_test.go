package main

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/clustertag/clustertag/internal/awstest"
)

// organization answers for five accounts and their StackSet. The caller is in the first.
type organization struct {
	management, unit string
	instances        []string // "account region status detailed-status", a page for each
	stacks           awstest.Stacks
}

func (o *organization) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	_, target, _ := strings.Cut(r.Header.Get("X-Amz-Target"), ".")
	action := target + r.FormValue("Action")
	switch action {
	case "ListAccounts":
		var accounts []string
		for _, n := range []string{"111122223333", "222222222222", "333333333333", "444444444444", "555555555555"} {
			accounts = append(accounts, fmt.Sprintf(`{"Id": %q, "Name": "name-%.1s", "State": "ACTIVE"}`, n, n))
		}
		fmt.Fprintf(w, `{"Accounts": [%s]}`, strings.Join(accounts, ","))
	case "DescribeOrganization":
		fmt.Fprintf(w, `{"Organization": {"MasterAccountId": %q}}`, o.management)
	case "DescribeStackSet":
		if r.FormValue("StackSetName") != "clustertag-members" || (r.FormValue("CallAs") == "SELF") != (o.management == awstest.AccountID) {
			awstest.QueryError(w, "StackSetNotFoundException", "")
			return
		}
		awstest.QueryResult(w, action, "<StackSet><OrganizationalUnitIds><member>"+o.unit+"</member></OrganizationalUnitIds></StackSet>")
	case "ListStackInstances":
		page, next := len(r.FormValue("NextToken")), ""
		if page+1 < len(o.instances) {
			next = "<NextToken>" + strings.Repeat("x", page+1) + "</NextToken>"
		}
		f := strings.Fields(o.instances[page])
		awstest.QueryResult(w, action, fmt.Sprintf("<Summaries><member><Account>%s</Account><Region>%s</Region><StackId>%[1]s-%[2]s</StackId><Status>%s</Status>"+
			"<StackInstanceStatus><DetailedStatus>%s</DetailedStatus></StackInstanceStatus><StatusReason>why</StatusReason></member></Summaries>%s", f[0], f[1], f[2], f[3], next))
	case "DescribeStacks":
		o.stacks.ServeHTTP(w, r)
	case "GetQueueAttributes":
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, `{"Attributes": {"ApproximateNumberOfMessages": "%d"}}`, strings.Count(string(body), "full"))
	default:
		(&awstest.Server{Accounts: map[string]*awstest.Account{"222222222222": new(awstest.Builder).Build()}}).ServeHTTP(w, r)
	}
}

func TestDoctorNamesEachMemberStackThatIsMissingOrFailed(t *testing.T) {
	stack := func(queue string) awstest.Stack {
		return awstest.Stack{Status: "UPDATE_COMPLETE", Outputs: map[string]string{"RuleDeadLettersUrl": queue}}
	}
	o := &organization{management: awstest.AccountID, unit: "r-abcd", instances: []string{
		"222222222222 us-east-1 CURRENT SUCCEEDED", "222222222222 eu-west-1 CURRENT SUCCEEDED", "333333333333 us-east-1 OUTDATED FAILED",
		"333333333333 eu-west-1 OUTDATED CANCELLED", "444444444444 us-east-1 OUTDATED RUNNING",
	}, stacks: awstest.Stacks{"222222222222-us-east-1": stack("empty"), "222222222222-eu-west-1": stack("full")}}
	run := inFolderWith(t, o)
	doctor := func(code int, args ...string) string {
		t.Helper()
		return regexp.MustCompile(" +").ReplaceAllString(run(code, append([]string{"doctor", "--organization"}, args...)...), " ")
	}
	mustContain(t, doctor(1, "--exclude-accounts", "555555555555"),
		"failed member stack 111122223333 (name-1) in eu-west-1: missing\n fix: StackSets skip the management account",
		"failed member stack 333333333333 (name-3) in us-east-1: FAILED: why", "failed member stack 333333333333 (name-3) in eu-west-1: CANCELLED: why",
		"unknown member stack 444444444444 (name-4) in us-east-1: it is being deployed", "failed member stack 444444444444 (name-4) in eu-west-1: missing",
		"ok member stacks 2 of 8 are up to date", "unknown dead letters 2 of 2 queues were not read", "1 ok, 5 failed, 2 unknown.")
	mustContain(t, doctor(1, "--role-name", "reader"), "555555555555 (name-5) in us-east-1: missing",
		"failed dead letters 222222222222 (name-2) in eu-west-1: 1 in the queue", "ok dead letters 1 of 2 queues are empty")
	mustContain(t, doctor(1, "--regions", "ap-south-1"), "222222222222 (name-2) in ap-south-1: missing", "0 ok, 5 failed")
	mustContain(t, doctor(1, "--stack-set", "other"), "there is no StackSet other in us-east-1")

	o.stacks["clustertag-member"] = stack("empty")
	mustContain(t, doctor(0, "--regions", "us-east-1", "--role-name", "reader", "--exclude-accounts", "333333333333,444444444444,555555555555"), "2 of 2 are up to date", "2 ok, 0 failed, 0 unknown.")

	// A delegated administrator cannot look into the management account without a role.
	o.management, o.unit = "555555555555", "ou-abcd-12345678"
	mustContain(t, doctor(1), "unknown member stack 555555555555 (name-5) in us-east-1: the management account's stack was not read",
		"warning member stack 111122223333 (name-1) in us-east-1: missing; the StackSet is only for some units")
}
