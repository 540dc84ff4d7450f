package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/clustertag/clustertag/pkg/resource"
)

// figures and coverageJSON have the fields of coverage's JSON that the tests read. A null amount is read as 0.
type figures struct {
	Resources, Unpriced                             int
	Monthly, Unallocated, Unknown, Leftover, Unused float64
}

type coverageJSON struct {
	Partial  bool
	Warnings []string
	Total    figures
	Scope    struct{ NotKubernetes, Accounts, AccountsCovered int }
	Accounts []struct {
		figures
		Account, AccountName string
	}
	Clusters []struct {
		figures
		Cluster, Status string
	}
	ByTag             map[string][]figures
	Leftovers, Unused []struct{ Resource, Reason string }
	Suggestions       []struct {
		Hint, Command string
		Monthly       *float64
	}
}

// trial is a drawn account and configuration, in files.
type trial struct {
	*drawnAccount
	dir string
}

func coverageProperty(t *testing.T, holds func(*rapid.T, trial)) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		tr := trial{drawAccount(t), dir}
		var state strings.Builder
		if err := tr.Write(&state); err != nil {
			t.Fatal(err)
		}
		for name, text := range map[string]string{"before.json": state.String(), "tags.yaml": drawConfiguration(t)} {
			if err := os.WriteFile(tr.path(name), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		holds(t, tr)
	})
}

func (tr trial) path(name string) string { return filepath.Join(tr.dir, name) }

func runOrFail(t *rapid.T, args ...string) []byte {
	var out, errs strings.Builder
	if code := (&app{stdout: &out, stderr: &errs}).run(t.Context(), args); code != 0 {
		t.Fatalf("%q: exit code %d\n%s%s", args, code, &out, &errs)
	}
	return []byte(out.String())
}

// query runs a command on the account as it was drawn, or as it is in after.json.
func query[T any](tr trial, command, state string, more ...string) (result T) {
	args := []string{command, "--config", tr.path("tags.yaml"), "--state", tr.path(state), "--output", "json"}
	if state == "before.json" { // a saved state has the prices already
		args = append(args, "--state", "../../events/account/sample-prices.json")
	}
	if err := json.Unmarshal(runOrFail(tr.t, append(args, more...)...), &result); err != nil {
		tr.t.Fatal(err)
	}
	return result
}

func near(a, b float64) bool { return math.Abs(a-b) < 1e-4 }

func TestEachResourceIsCountedOnceAndThePartsAddUp(t *testing.T) {
	coverageProperty(t, func(t *rapid.T, tr trial) {
		r := query[coverageJSON](tr, "coverage", "before.json")
		rows := query[struct {
			Resources []struct {
				Resource string
				Tags     resource.Tags
			}
		}](tr, "list", "before.json").Resources
		rest, monthly := maps.Clone(tr.resources), 0.0
		for _, row := range rows {
			drawn, exists := rest[row.Resource]
			if !exists || !maps.Equal(drawn.own, row.Tags) {
				t.Fatalf("%s is listed twice, does not exist, or has other tags than %v", row.Resource, row.Tags)
			}
			monthly += drawn.monthly
			delete(rest, row.Resource)
		}
		for id, drawn := range rest {
			if slices.ContainsFunc(drawn.own.Keys(), resource.IsOfKubernetes) {
				t.Fatalf("%s has %v, and no row", id, drawn.own)
			}
		}
		if r.Total.Resources != len(rows) || r.Scope.NotKubernetes != len(rest) || !near(r.Total.Monthly, monthly) {
			t.Fatalf("the total is %+v beside %d others; want %d rows for %v beside %d", r.Total, r.Scope.NotKubernetes, len(rows), monthly, len(rest))
		}
		var clusters, accounts []figures
		for _, c := range r.Clusters {
			clusters = append(clusters, c.figures)
		}
		for _, a := range r.Accounts {
			accounts = append(accounts, a.figures)
		}
		mustAddUp(t, "clusters", clusters, r.Total)
		mustAddUp(t, "accounts", accounts, r.Total)
		for key, values := range r.ByTag {
			mustAddUp(t, key, values, figures{Resources: r.Total.Resources, Monthly: r.Total.Monthly})
		}
	})
}

func mustAddUp(t *rapid.T, what string, parts []figures, total figures) {
	var sum figures
	for _, p := range parts {
		sum = figures{sum.Resources + p.Resources, sum.Unpriced + p.Unpriced, sum.Monthly + p.Monthly, sum.Unallocated + p.Unallocated, sum.Unknown + p.Unknown, sum.Leftover + p.Leftover, sum.Unused + p.Unused}
	}
	if diff := cmp.Diff(total, sum, cmp.Comparer(near)); diff != "" {
		t.Fatalf("%s do not add up (-total +sum):\n%s", what, diff)
	}
}

func TestNothingOnEitherListIsInUseAndNoDeniedReadGoesUnsaid(t *testing.T) {
	listed := 0
	coverageProperty(t, func(t *rapid.T, tr trial) {
		action := one(t, "ec2:DescribeInstances", "ec2:DescribeVolumes", "ec2:DescribeSnapshots", "ec2:DescribeNetworkInterfaces", "ec2:DescribeAddresses",
			"ec2:DescribeSecurityGroups", "ec2:DescribeFleets", "autoscaling:Describe*", "elasticloadbalancing:DescribeTags", "elasticloadbalancing:DescribeTargetGroups",
			"elasticloadbalancing:DescribeLoadBalancers", "elasticloadbalancing:DescribeTargetHealth", "eks:*", "organizations:*", "pricing:*")
		whole, denied := query[coverageJSON](tr, "coverage", "before.json"), query[coverageJSON](tr, "coverage", "before.json", "--deny", action)
		if whole.Partial || denied.Partial != (len(denied.Warnings) > 0) {
			t.Fatalf("partial is %t without a denial, and %t with the warnings %q", whole.Partial, denied.Partial, denied.Warnings)
		}
		denied.Suggestions = whole.Suggestions // their commands have --deny
		if diff := cmp.Diff(whole, denied, cmp.Exporter(func(reflect.Type) bool { return true })); diff != "" && !denied.Partial {
			t.Fatalf("without %s the report is not partial, but differs:\n%s", action, diff)
		}
		for _, l := range slices.Concat(whole.Leftovers, whole.Unused, denied.Leftovers, denied.Unused) {
			listed++
			drawn := tr.resources[l.Resource]
			if drawn.inUse || drawn.own.Has("clustertag:ignore") || drawn.own["kubernetes.io/cluster/dead"] == "shared" {
				t.Fatalf("%s is listed, with or without %s: %+v", l.Resource, action, drawn)
			}
		}
	})
	if listed < 50 {
		t.Errorf("the draws have only %d entries", listed)
	}
}

func TestEveryFormatGivesTheSameShare(t *testing.T) {
	shares := map[string]bool{}
	coverageProperty(t, func(t *rapid.T, tr trial) {
		deny := one(t, "ec2:CreateTags", "ec2:CreateTags", "pricing:*", "ec2:DescribeVolumes", "eks:*")
		output := func(format string) string {
			return string(runOrFail(t, "coverage", "--config", tr.path("tags.yaml"), "--state", tr.path("before.json"),
				"--state", "../../events/account/sample-prices.json", "--deny", deny, "--output", format))
		}
		find := func(format, pattern string) string {
			return regexp.MustCompile(pattern).FindStringSubmatch(output(format))[1]
		}
		inJSON := find("json", `"allocatedShare": ([^,]+),`)
		wantInCSV, wantInWords := "", "unknown"
		if share, err := strconv.ParseFloat(inJSON, 64); err == nil {
			wantInCSV, wantInWords = inJSON, fmt.Sprintf("%d%%", int(math.Round(share*1e6))/1e4)
		}
		inCSV, inText := find("csv", `\ntotal,,,,,,\d+,\d+,\d+,([^,]*),`), find("text", `\nTotal +\d+ +([^ *]+)`)
		onPage := find("html", `<b>([^<*]+)\*?</b><small>of the priced spend`)
		if inCSV != wantInCSV || inText != wantInWords || onPage != wantInWords || deny == "pricing:*" && inJSON != "null" {
			t.Fatalf("without %s the share is %s in JSON, %q in CSV, %s in text and %s on the page", deny, inJSON, inCSV, inText, onPage)
		}
		shares[inText] = true
	})
	if len(shares) < 20 && !t.Failed() {
		t.Errorf("the draws have only the shares %v", shares)
	}
}

func TestAStepAllocatesWhatItPromises(t *testing.T) {
	taken := map[string]bool{}
	coverageProperty(t, func(t *rapid.T, tr trial) {
		before := query[coverageJSON](tr, "coverage", "before.json")
		for _, step := range before.Suggestions {
			if step.Monthly != nil && step.Command == "" {
				t.Fatalf("%s promises an amount, and has no command", step.Hint)
			}
			if step.Command == "" || step.Monthly == nil { // the latter has only resources without a price
				continue
			}
			args := strings.Fields(step.Command)[1:]
			runOrFail(t, append(args, "--state-out", tr.path("after.json"))...)
			settings := args[3:slices.Index(args, "--state")] // after "sweep --config FILE"
			after := query[coverageJSON](tr, "coverage", "after.json", settings...)
			if fall := before.Total.Unallocated - after.Total.Unallocated; !near(fall, *step.Monthly) {
				t.Fatalf("%s promises %v, and the unallocated sum falls by %v", step.Command, *step.Monthly, fall)
			}
			taken[step.Hint] = true
		}
	})
	for _, hint := range []string{"sweep", "volumes: launched", "persistent-volumes", "load-balancers", "addresses", "load-balancers, externalManagedTags"} {
		if !taken[hint] && !t.Failed() {
			t.Errorf("no draw has the step %q", hint)
		}
	}
}
