package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/clustertag/clustertag/internal/awstest"
)

// estate serves an organization of three accounts with a node each, of which the third refuses its role.
// Its Price List has the sample prices, and throttles each query that mentions the text throttled.
type estate struct {
	awstest.Server
	prices, throttled string
}

func (e *estate) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	_, target, _ := strings.Cut(r.Header.Get("X-Amz-Target"), ".")
	switch target {
	case "ListAccounts":
		fmt.Fprint(w, `{"Accounts": [{"Id": "111122223333", "Name": "hub", "State": "ACTIVE"}, {"Id": "222222222222", "Name": "<shop>", "State": "ACTIVE"},
			{"Id": "333333333333", "Name": "closed", "State": "ACTIVE"}]}`)
	case "GetProducts":
		query, _ := io.ReadAll(r.Body)
		if e.throttled != "" && strings.Contains(string(query), e.throttled) {
			http.Error(w, `{"__type": "ThrottlingException", "message": "Rate exceeded"}`, http.StatusBadRequest)
			return
		}
		fmt.Fprint(w, e.prices)
	default:
		e.Server.ServeHTTP(w, r)
	}
}

func TestCoverageOfAnOrganizationSaysWhatItCouldNotRead(t *testing.T) {
	node := func() *awstest.Account { return new(awstest.Builder).Nodes("g", "prod", 0, 1, "Team=web").Build() }
	e := &estate{prices: read(t, "events/account/sample-prices.json")}
	e.Accounts = map[string]*awstest.Account{awstest.AccountID: node(), "222222222222": node()}
	serveHandler(t, e)
	run := func(code int, more ...string) string {
		t.Helper()
		var out strings.Builder
		args := append(strings.Fields("coverage --organization --role-name Audit --regions us-east-1,eu-west-1,eu-west-2 --cloud-labels Team=web"), more...)
		if got := (&app{stdout: &out, stderr: io.Discard}).run(t.Context(), args); got != code {
			t.Fatalf("%q: exit code %d, want %d\n%s", more, got, code, &out)
		}
		return out.String()
	}
	var r coverageJSON
	if err := json.Unmarshal([]byte(run(2, "--output", "json", "--fail-under", "0")), &r); err != nil {
		t.Fatal(err)
	}
	if !r.Partial || len(r.Warnings) != 1 || r.Scope.Accounts != 3 || r.Scope.AccountsCovered != 2 || r.Accounts[0].AccountName+r.Accounts[1].AccountName != "hub<shop>" {
		t.Errorf("got %+v", r)
	}
	text := run(0)
	firstLine, _, _ := strings.Cut(text, "\n")
	mustContain(t, firstLine, "Could not read anything in 3 places: ")
	mustContain(t, text, "2 of 3 accounts and 3 regions", "333333333333 eu-west-1, 333333333333 eu-west-2, 333333333333 us-east-1")
	mustContain(t, run(0, "--output", "csv"), "moved\nwarning,")

	page := run(0, "--output", "html")
	inOrder := `(?s)Could not read anything in 3 places.*class="totals".*id="steps".*id="clusters".*id="accounts".*&lt;shop&gt; \(222222222222\).*id="places".*333333333333 eu-west-1.*id="legend"`
	if !regexp.MustCompile(inOrder).MatchString(page) {
		t.Errorf("the page's parts are not in order:\n%s", page)
	}
	for _, link := range regexp.MustCompile(`href="#([^"]*)"`).FindAllStringSubmatch(page, -1) {
		mustContain(t, page, `id="`+link[1]+`"`)
	}
	mustContain(t, page, `href="#account-222222222222"`, `closed (333333333333)</a> <span class="status">could not be read`)

	// An account that is excluded is filtered out, and was not refused.
	mustContain(t, run(0, "--exclude-accounts", "333333333333", "--fail-under", "0"), "Filtered by --regions us-east-1,eu-west-1,eu-west-2; excludeAccounts: 333333333333.")
}

func TestAThrottledQueryLeavesOnlyItsOwnPriceUnknown(t *testing.T) {
	e := &estate{prices: read(t, "events/account/sample-prices.json"), throttled: "instanceType"}
	e.Accounts = map[string]*awstest.Account{awstest.AccountID: new(awstest.Builder).Nodes("g", "prod", 0, 1, "").Build()}
	run := inFolderWith(t, e)
	t.Setenv("AWS_MAX_ATTEMPTS", "1")
	mustContain(t, run(0, "coverage"), "Could not read prices in 1 place (111122223333 us-east-1): pricing:GetProducts failed: ThrottlingException", "$6.40+")
}
