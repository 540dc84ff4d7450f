package main

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/deploy"
)

// hubAccount answers what init asks. Its stacks are in every region but ap-south-1.
type hubAccount struct {
	awstest.Stacks
	refusals map[string]string // the error's code, by the name of a stack or by "ListAccounts"
	asked    []string          // those names, in order
}

func (a *hubAccount) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	_, call, isOrganizations := strings.Cut(r.Header.Get("X-Amz-Target"), ".")
	name := call + r.FormValue("StackName")
	a.asked = append(a.asked, name)
	switch code := a.refusals[name]; {
	case isOrganizations && code != "":
		http.Error(w, fmt.Sprintf(`{"__type": %q}`, code), http.StatusBadRequest)
	case isOrganizations:
		fmt.Fprint(w, `{"Accounts": []}`)
	case code != "":
		awstest.QueryError(w, code, "the permission does not exist")
	case strings.Contains(r.Header.Get("Authorization"), "/ap-south-1/"):
		awstest.Stacks{}.ServeHTTP(w, r)
	default:
		a.Stacks.ServeHTTP(w, r)
	}
}

// wasAsked checks what init has asked since the last call.
func (a *hubAccount) wasAsked(t *testing.T, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, a.asked); diff != "" {
		t.Errorf("the calls (-want +got):\n%s", diff)
	}
	a.asked = nil
}

// deployed returns a stack of this release that has no configuration file.
func deployed(template deploy.Template, choices ...deploy.Values) awstest.Stack {
	values := deploy.Values{"ConfigDigest": deploy.NoFile.Digest()}
	for _, some := range choices {
		maps.Copy(values, some)
	}
	return awstest.Stack{Parameters: template.State(values)}
}

func mustNotHaveWritten(t *testing.T) {
	t.Helper()
	if files, err := os.ReadDir("."); err != nil || len(files) > 0 {
		t.Errorf("the folder has %v (%v)", files, err)
	}
}

var (
	hubChoices     = deploy.Values{"Clusters": "staging", "ExcludeAccounts": "222222222222", "PermissionsBoundary": "arn:aws:iam::111122223333:policy/limit", "LegacyTag": "never", "DelaySeconds": "30"}
	membersChoices = deploy.Values{"OrganizationalUnitIds": "r-abcd", "Regions": "eu-west-1,us-east-1", "PermissionsBoundaryName": "limit", "CallAs": "DELEGATED_ADMIN"}
	inOrganization = deploy.Values{"OrganizationId": "o-1234567890"}
)

func TestInitInAFreshFolderStartsFromTheDeployedStack(t *testing.T) {
	account := &hubAccount{Stacks: awstest.Stacks{"clustertag": deployed(deploy.Hub(), hubChoices)}}
	run := inFolderWith(t, account)
	mustContain(t, run(0, "init"), "starting from the deployed stack clustertag in us-east-1", "nothing changes", "--parameter DryRun=false")
	run(0, "init", "--parameter", "DryRun=false")
	account.wasAsked(t, "clustertag")
	if hub := mustState(t, deploy.HubEnv, hubChoices); hub.Region != "us-east-1" || hub.Parameters["DryRun"] != "false" {
		t.Errorf("got %+v", hub)
	}
}

func TestInitWritesDownWhereItFoundNoStack(t *testing.T) {
	for _, stacks := range []awstest.Stacks{{}, {"clustertag": {Status: "REVIEW_IN_PROGRESS"}}} {
		mustContain(t, inFolderWith(t, &hubAccount{Stacks: stacks})(0, "init"), "there is no stack clustertag in us-east-1", "It sweeps us-east-1 every day.")
		if hub := mustState(t, deploy.HubEnv, deploy.Values{"DryRun": "true", "SweepSchedule": ""}); hub.Region != "us-east-1" {
			t.Errorf("the region is %q", hub.Region)
		}
	}
}

func TestInitLooksAgainAtAnotherPlace(t *testing.T) {
	profiles := awstest.File(t, "config", "[profile prod]\naws_access_key_id = testing\naws_secret_access_key = testing\n")
	for _, c := range [][2]string{
		{"--stack-name=other", "--stack-name=clustertag"}, {"--region=ap-south-1", "--region=us-east-1"}, {"--new-stack", "--profile=prod"},
	} {
		run := inFolderWith(t, &hubAccount{Stacks: awstest.Stacks{"clustertag": deployed(deploy.Hub(), hubChoices)}})
		t.Setenv("AWS_CONFIG_FILE", profiles)
		run(0, "init", c[0])
		mustState(t, deploy.HubEnv, deploy.Values{"Clusters": ""})
		run(0, "init", c[1])
		mustState(t, deploy.HubEnv, hubChoices)
	}
}

func TestAUsersOwnSamconfigOverridesOnlyWhatItStates(t *testing.T) {
	run := inFolderWith(t, &hubAccount{Stacks: awstest.Stacks{"mine": deployed(deploy.Hub(), hubChoices)}})
	own := "[default.deploy.parameters]\nstack_name = 'mine'\nparameter_overrides = 'MaxConcurrency=5'\n"
	if err := os.WriteFile(deploy.SAMConfigName, []byte(own), 0o600); err != nil {
		t.Fatal(err)
	}
	mustContain(t, run(0, "init"), `MaxConcurrency: "2" -> "5"`)
	mustState(t, deploy.HubEnv, hubChoices)
}

func TestInitStopsIfItCannotAsk(t *testing.T) {
	account := &hubAccount{refusals: map[string]string{"clustertag": "AccessDenied"}}
	run := inFolderWith(t, account)
	mustContain(t, run(1, "init"), "AccessDenied", "give --new-stack")
	t.Setenv("AWS_REGION", "")
	t.Setenv("AWS_DEFAULT_REGION", "")
	mustContain(t, run(1, "init"), "no region", "give --new-stack")
	mustNotHaveWritten(t)
	account.wasAsked(t, "clustertag")

	run(0, "init", "--new-stack", "--parameter", "OrganizationId=o-1234567890", "--parameter", "OrganizationalUnitIds=r-abcd", "--parameter", "Regions=us-east-1")
	account.wasAsked(t)
}

func TestInitStartsFromTheDeployedMembersStackToo(t *testing.T) {
	account := &hubAccount{refusals: map[string]string{"clustertag-members": "AccessDenied"}, Stacks: awstest.Stacks{
		"clustertag": deployed(deploy.Hub(), inOrganization, hubChoices), "clustertag-members": deployed(deploy.Members(), membersChoices),
	}}
	run := inFolderWith(t, account)
	mustContain(t, run(1, "init"), "give --from-stack clustertag --new-stack")
	mustNotHaveWritten(t)
	run(0, "init", "--from-stack", "clustertag", "--new-stack")
	run(0, "init")
	mustState(t, deploy.HubEnv, hubChoices)
	account.wasAsked(t, "clustertag", "clustertag-members", "clustertag")

	// The members' stack is read before it is written in a form that can be deployed.
	account.refusals = nil
	run(0, "init", "--parameter", "OrganizationalUnitIds=r-abcd")
	mustState(t, deploy.MembersEnv, membersChoices)

	run = inFolderWith(t, account)
	mustContain(t, run(0, "init"), "It sweeps eu-west-1,us-east-1 every day.")
	run(0, "init")
	account.wasAsked(t, "clustertag-members", "clustertag", "clustertag-members")
	mustState(t, deploy.HubEnv, deploy.Values{"MemberRegions": "eu-west-1,us-east-1"})
	if members := mustState(t, deploy.MembersEnv, membersChoices); members.Region != "us-east-1" {
		t.Errorf("the members' region is %q", members.Region)
	}
}

func TestAnUpgradeShowsThatItTurnsTheSweepOn(t *testing.T) {
	const turnedOn = "the scheduled sweep: off -> on"
	for _, c := range []struct {
		schedule, given, want string
		isTurnedOn            bool
	}{
		{"", "", "It sweeps us-east-1 every day.", true},
		{"", "off", "No sweep is scheduled", false},
		{"rate(6 hours)", "rate(6 hours)", "It sweeps us-east-1 at rate(6 hours).", false},
	} {
		released := deployed(deploy.Hub(), deploy.Values{"SweepSchedule": c.schedule, "DryRun": "false"})
		delete(released.Parameters, "MemberRegions")
		out := inFolderWith(t, awstest.Stacks{"clustertag": released})(0, "init", "--parameter", "SweepSchedule="+c.given)
		mustContain(t, out, c.want, "will write tags")
		if strings.Contains(out, turnedOn) != c.isTurnedOn {
			t.Errorf("%+v:\n%s", c, out)
		}
	}
}

func TestAHubThatMayNotListAccountsNeedsSweepAccounts(t *testing.T) {
	released := deployed(deploy.Hub(), inOrganization)
	delete(released.Parameters, "MemberRegions")
	account := &hubAccount{Stacks: awstest.Stacks{"clustertag": released}, refusals: map[string]string{"ListAccounts": "AccessDeniedException"}}
	run := inFolderWith(t, account)
	mustContain(t, run(1, "init"), "may not call organizations:ListAccounts", "--parameter SweepAccounts=")
	mustNotHaveWritten(t)
	run(0, "init", "--parameter", "SweepAccounts=222222222222")
	run(1, "init", "--parameter", "SweepAccounts=")
	run(0, "init", "--parameter", "SweepAccounts=", "--parameter", "SweepSchedule=off")

	account.refusals["ListAccounts"] = "InvalidInputException"
	mustContain(t, run(0, "init", "--parameter", "SweepSchedule="), "it was not checked", "InvalidInputException")

	account.refusals, account.asked = nil, nil
	run = inFolderWith(t, account)
	mustContain(t, run(0, "init"), "the sweep covers every active account")
	run(0, "init")
	account.wasAsked(t, "clustertag", "clustertag-members", "ListAccounts")
}

func TestAnUpgradeSaysThatItTurnsTheRecordOn(t *testing.T) {
	const notice, membersFirst = "a new kind of tag: clustertag:written", "Next:\n  sam deploy --config-env members"
	released := func() http.Handler {
		hub, members := deployed(deploy.Hub(), inOrganization), deployed(deploy.Members(), membersChoices)
		delete(hub.Parameters, "Record")
		delete(members.Parameters, "Record")
		return &hubAccount{Stacks: awstest.Stacks{"clustertag": hub, "clustertag-members": members}}
	}
	mustContain(t, inFolderWith(t, released())(0, "init"), notice, "Terraform's ignored keys", `"record: false"`, membersFirst)

	for name, out := range map[string]string{
		"the record is off":    inFolderWith(t, released())(0, "init", "--config", awstest.File(t, "tags.yaml", "record: false")),
		"the stack records":    inFolderWith(t, awstest.Stacks{"clustertag": deployed(deploy.Hub())})(0, "init"),
		"the stack is missing": inFolderWith(t, awstest.Stacks{})(0, "init"),
	} {
		if strings.Contains(out, notice) || strings.Contains(out, membersFirst) {
			t.Errorf("%s:\n%s", name, out)
		}
	}
}
