package main

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

// The cases rebuild situations from public reports, and are kept outside the project.
func TestReportedCases(t *testing.T) {
	dir := os.Getenv("CLUSTERTAG_CASES")
	if dir == "" {
		t.Skip("CLUSTERTAG_CASES names no folder of cases")
	}
	t.Chdir(dir)
	const cover = "coverage --output csv --state prices.json --state "
	for _, c := range []struct {
		args      string
		exitCode  int
		want, not string
	}{
		{cover + "hibernated.json", 0, `,idle,(?s:.*)\nunused,.*,vol-0+1,volume,500,`, `\nleftover,`},
		{cover + "orphaned-nodes.json", 0, `cluster-gone: i-0+2, i-0+3 (?s:.*),ci-old,gone,(?s:.*)\nunused,.*,vol-0+4,`, `\nleftover,`},
		{cover + "backups.json", 0, `(\nunused,.*,backup,.*){3}`, `\nleftover,`},
		{cover + "untagged-backups.json --cloud-labels business-unit=Platforms --fail-under 100", 2, `\ntotal,,,,,,7,\d,4,1,.*,4,,,\n`, `\nunused,`},
		{cover + "bastion.json --cloud-labels Team=web --cluster shop", 0, `\ntotal,,,,,,6,\d,0,0.5,`, `\nleftover,`},
		{cover + "cilium.json", 0, `\nleftover,.*,old,.*,eni-0+3,(?s:.*)\nunused,.*,prod,.*,eni-0+2,`, `any sign of Kubernetes`},
		{cover + "changed-value.json --config changed-value.yaml", 0, `\nsuggestion,.*clustertag sweep .*,74.60\n`, `missing`},
		{"sweep --state talos.json --cloud-labels Team=a --resources load-balancers", 0, `load-balancer talos-dev-k8s-api.*\n +\+ Team = a`, `kops`},
		{"sweep --state crossplane.json --cloud-labels Team=a --resources security-groups", 0, `controller-managed: sg-.*\n.*spec.forProvider.tags`, `planned`},
		{"sweep --state gardener.json --cloud-labels Team=a --resources security-groups,addresses", 0, `instance i-.*\n +\+ Team = a\n\nFindings\n +controller-managed: eipalloc-\w+, sg-`, `(address|group) .*planned`},
	} {
		var out strings.Builder
		code := (&app{stdout: &out, stderr: &out}).run(t.Context(), strings.Fields(c.args))
		if code != c.exitCode || !regexp.MustCompile(c.want).MatchString(out.String()) || regexp.MustCompile(c.not).MatchString(out.String()) {
			t.Errorf("%s: exit code %d; want %d, %s and not %s in:\n%s", c.args, code, c.exitCode, c.want, c.not, &out)
		}
	}
}
