package main

import (
	"os"
	"strings"
	"testing"

	"github.com/clustertag/clustertag/internal/awstest"
)

func TestASweepOfTheOrganizationNamesARowWhoseAccountIsUnknown(t *testing.T) {
	organization := &estate{}
	organization.Accounts = map[string]*awstest.Account{}
	for _, id := range []string{awstest.AccountID, "222222222222", "333333333333"} {
		organization.Accounts[id] = awstest.Clusters(1, 1).Build()
	}
	run := inFolderWith(t, organization)
	for name, content := range map[string]string{
		"tags.yaml":   "tables: [{file: finance.csv, match: {account: Account}, labels: {Team: Team}}]",
		"finance.csv": "Account,Team\n222222222222,web\n999999999999,data\n",
	} {
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	const unknown = "the organization has no active account"
	out := run(0, "sweep", "--config", "tags.yaml", "--role-name", "tagger", "--organization")
	mustContain(t, out, "finance.csv:3: "+unknown+" 999999999999")
	if got := strings.Count(out, unknown); got != 1 {
		t.Errorf("%d rows are named, want 1:\n%s", got, out)
	}
	// Without the organization's list, no account is known to be missing.
	if out := run(0, "sweep", "--config", "tags.yaml", "--role-name", "tagger", "--accounts", "222222222222"); strings.Contains(out, unknown) {
		t.Errorf("a row is named:\n%s", out)
	}
}
