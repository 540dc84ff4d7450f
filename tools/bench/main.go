// Bench measures clustertag beside what a user would pick instead. Every side is
// a process of its own, against one loopback server that counts the calls and
// whose tags are checked afterwards. It runs on Linux; see docs/benchmarks.md.
package main

import (
	"flag"
	"fmt"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/resource"
)

type bench struct {
	dir       string
	custodian string
	server    *awstest.Server
	endpoint  string
	missed    []string
	setUp
}

// setUp is what a benchmark can set besides the account. It is reset for each.
type setUp struct {
	env    []string                         // for the functions
	labels func(node int) resource.Tags     // what a node and its volume should get besides the cluster key
	denies func(id, key, value string) bool // the tags that the account refuses

	timeout time.Duration // of an invocation; by default Lambda's longest
}

func main() {
	custodian := flag.String("custodian", "", "Cloud Custodian's command; without it, it is not measured")
	only := flag.String("run", "", "run only the benchmarks whose name matches")
	flag.Parse()
	log.SetFlags(0)

	b := &bench{dir: must(os.MkdirTemp("", "clustertag-bench")), custodian: *custodian, server: &awstest.Server{}}
	server := httptest.NewServer(b.server)
	b.endpoint = server.URL
	b.build()
	fmt.Printf("%s, %s/%s, %d processors\n", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	for _, c := range []struct {
		name string
		run  func()
	}{
		{"one batch", b.oneBatch}, {"separate events", b.separateEvents}, {"one dead id", b.deadID}, {"all denied", b.allDenied},
		{"labels denied", b.labelsDenied}, {"partly denied", b.partlyDenied}, {"little allowed", b.littleAllowed},
		{"cold start", b.coldStart}, {"cold start with a table", b.coldStartWithTable}, {"large table", b.largeTable},
		{"sweep", b.sweep}, {"log", b.trailLog},
		{"launch with interfaces", b.launchWithInterfaces}, {"every kind", b.sweepEveryKind},
		{"changed clusters", b.changedClusters}, {"launches in many clusters", b.launchesInManyClusters}, {"many regions", b.manyRegions},
		{"warm function", b.warmFunction}, {"many snapshots", b.manySnapshots}, {"large region", b.largeRegion},
	} {
		if regexp.MustCompile(*only).MatchString(c.name) {
			fmt.Printf("\n%s\n", c.name)
			b.setUp = setUp{}
			c.run()
		}
	}
	server.Close()
	must(0, os.RemoveAll(b.dir))
	if len(b.missed) > 0 {
		log.Fatal("\nmissed: ", strings.Join(b.missed, "; "))
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

func (b *bench) path(name string) string { return filepath.Join(b.dir, name) }

func execute(cmd *exec.Cmd) {
	out, err := cmd.CombinedOutput()
	if err != nil {
		log.Fatalf("%s: %v\n%s", cmd, err, out)
	}
}

// build makes both functions as the Makefile does: to run here, and to deploy.
func (b *bench) build() {
	execute(exec.Command("go", "build", "-o", b.path("clustertag"), "./cmd/clustertag"))
	for name, source := range map[string]string{"tagger": "./functions/tagger", "bare": "./tools/bench/bare"} {
		for output, arch := range map[string]string{b.path(name): runtime.GOARCH, b.path(name + "-zip/bootstrap"): "arm64"} {
			cmd := exec.Command("go", "build", "-tags", "lambda.norpc", "-ldflags", "-s -w", "-o", output, source)
			cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOARCH="+arch)
			execute(cmd)
		}
		execute(exec.Command("go", "run", "./tools/zipdir", b.path(name+"-zip"), b.path(name+".zip")))
	}
}

// result is one run of one side.
type result struct {
	took          time.Duration
	peakMB        float64 // 0 where it is not measured
	calls, writes int
	mostCalls     int // of any run
	untagged      int // resources that lack a tag which the account would accept
	denied        int // others that lack a tag
	warns         int
	handedBack    int // messages
}

// median runs a side several times, and returns the run of the median time with
// the highest peak, and the most untagged resources, of all.
func median(run func() result) result {
	results := make([]result, runs)
	for i := range results {
		results[i] = run()
	}
	return medianOf(results)
}

func medianOf(results []result) result {
	slices.SortFunc(results, func(a, b result) int { return int(a.took - b.took) })
	r := results[len(results)/2]
	for _, other := range results {
		r.peakMB, r.mostCalls, r.untagged = max(r.peakMB, other.peakMB), max(r.mostCalls, other.calls), max(r.untagged, other.untagged)
	}
	return r
}

func show(side string, r result) result {
	fmt.Printf("  %-58s %5d calls %5d writes %5d untagged %5d denied %9.3f s", side, r.calls, r.writes, r.untagged, r.denied, r.took.Seconds())
	if r.peakMB > 0 {
		fmt.Printf(" %6.1f MB", r.peakMB)
	}
	fmt.Println()
	return r
}

// checkLimit reports a figure beside its limit.
func checkLimit[T int | float64](b *bench, what string, got, most T) {
	verdict := "met"
	if got > most {
		verdict, b.missed = "MISSED", append(b.missed, what)
	}
	fmt.Printf("  %s: %s is %.4g, at most %v\n", verdict, what, float64(got), most)
}
