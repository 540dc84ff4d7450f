// Bench measures clustertag beside what a user would pick instead. Every side is
// a process of its own, against a loopback server that counts the calls and
// whose tags are checked afterwards. It runs on Linux; see docs/benchmarks.md.
package main

import (
	"flag"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/resource"
)

// schedule says what a benchmark may run beside.
type schedule int

const (
	// alone is for short benchmarks whose wall time counts. They run first, with nothing beside them.
	alone schedule = iota
	// waiting is for benchmarks that mostly wait, for the pace of writes or for the server's latency. They all run at once.
	waiting
	// computing is for benchmarks that keep a core busy. They run one after another, beside the waiting ones.
	computing
)

type benchmark struct {
	name     string
	schedule schedule
	run      func(*bench)
}

// section is a table of docs/benchmarks.md.
type section struct {
	title, about string
	benchmarks   []benchmark
}

// sections has every benchmark. Those that compare CPU times come last, when the waiting ones have read their accounts.
var sections = []section{{
	"A launch of 1,000 nodes", "The nodes of one group and their root volumes lack the cluster key.",
	[]benchmark{
		{"one batch", alone, oneBatch},
		{"separate events", alone, separateEvents},
		{"one dead id", alone, deadID},
		{"launch with interfaces", alone, launchWithInterfaces},
	},
}, {
	"Denials", "A launch in an account that refuses these writes. The long times come from [pacing](operations.md#calls-and-pacing).",
	append(denials(),
		benchmark{"denied: nine pools beside a launch", waiting, deniedPools},
		benchmark{"denied: one of 11 groups", waiting, deniedGroup},
		benchmark{"other tools with denials", computing, otherToolsWithDenials},
	),
}, {
	"Sweeps in the function", "With `examples/everything.yaml`, and 400 ms for each call. The first row is the largest region that the function has swept.",
	[]benchmark{
		{"large region", waiting, largeRegion},
		{"many snapshots", waiting, manySnapshots},
		{"changed clusters", alone, changedClusters},
		{"launches in many clusters", alone, launchesInManyClusters},
		{"many regions", waiting, manyRegions},
		{"warm function", computing, warmFunction},
	},
}, {
	"Memory and start", "A function may use 80% of its size. The bare function makes the same SDK calls for one node.",
	[]benchmark{
		{"changed groups", computing, changedGroups},
		{"many labels", waiting, manyLabels},
		{"largest tables", computing, largestTables},
		{"cold start", alone, coldStart},
		{"cold start with a table", alone, coldStartWithTable},
		{"zip", computing, zipSize},
	},
}, {
	"Size and scale", "A quiet sweep finds nothing to write. A ratio compares with the row above.",
	[]benchmark{
		{"undo", computing, undo},
		{"propagate", computing, propagate},
		{"changed value", computing, changedValue},
		{"log", computing, trailLog},
		{"fleets that are gone", computing, goneFleets},
		{"large table", computing, largeTable},
		{"sweep of nodes", computing, sweepNodes},
		{"sweep of every kind", computing, sweepEveryKind},
	},
}}

// suite is what all benchmarks share.
type suite struct {
	programs  string // the folder of the built programs
	custodian string
}

// bench is one benchmark while it runs.
type bench struct {
	*suite
	benchmark
	section  string
	dir      string
	server   *awstest.Server
	endpoint string

	env    []string                         // for the functions
	labels func(node int) resource.Tags     // what a node and its volume should get besides the cluster key
	denies func(id, key, value string) bool // the tags that the account refuses

	rows   []*row
	missed []string
}

func main() {
	custodian := flag.String("custodian", "", "Cloud Custodian's command; without it, it is not measured")
	pattern := flag.String("run", "", "run only the benchmarks whose name matches this `REGEXP`")
	flag.Parse()
	log.SetFlags(0)

	s := &suite{custodian: *custodian}
	benches := s.choose(must(regexp.Compile(*pattern)))
	s.programs = must(os.MkdirTemp("", "clustertag-bench"))
	s.build()
	start := time.Now()
	runAll(benches)
	log.Printf("all took %s, with %s on %s/%s and %d processors\n\n", time.Since(start).Round(time.Second), runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	must(0, os.RemoveAll(s.programs))

	for _, section := range sections {
		printSection(section, benches)
	}
	var missed []string
	for _, b := range benches {
		missed = append(missed, b.missed...)
	}
	if len(missed) > 0 {
		log.Fatal("missed:\n  ", strings.Join(missed, "\n  "))
	}
}

// choose returns the benchmarks whose name matches.
func (s *suite) choose(pattern *regexp.Regexp) (benches []*bench) {
	var names []string
	for _, section := range sections {
		for _, c := range section.benchmarks {
			names = append(names, c.name)
			if pattern.MatchString(c.name) {
				benches = append(benches, &bench{suite: s, benchmark: c, section: section.title})
			}
		}
	}
	if len(benches) == 0 {
		log.Fatalf("-run %q matches none of the benchmarks:\n%s", pattern, strings.Join(names, "\n"))
	}
	return benches
}

func runAll(benches []*bench) {
	bySchedule := map[schedule][]*bench{}
	for _, b := range benches {
		bySchedule[b.schedule] = append(bySchedule[b.schedule], b)
	}
	for _, b := range bySchedule[alone] {
		b.runWithServer()
	}
	var running sync.WaitGroup
	for _, b := range bySchedule[waiting] {
		running.Go(b.runWithServer)
	}
	for _, b := range bySchedule[computing] {
		b.runWithServer()
	}
	running.Wait()
}

// runWithServer gives the benchmark a server and a folder of its own. It logs the rows at once, as the tables come only at the end.
func (b *bench) runWithServer() {
	b.dir, b.server = b.newFolder(), &awstest.Server{}
	server := httptest.NewServer(b.server)
	b.endpoint = server.URL
	start := time.Now()
	b.run(b)
	server.Close()
	b.server.Accounts = nil // frees their memory
	log.Printf("%s took %s\n%s", b.name, time.Since(start).Round(time.Second), b.table())
}

// withoutConfiguration returns a copy for a side that has a configuration of its own. It shares the server, and is not for showing rows.
func (b *bench) withoutConfiguration() *bench {
	return &bench{suite: b.suite, benchmark: b.benchmark, dir: b.newFolder(), server: b.server, endpoint: b.endpoint}
}

func (s *suite) newFolder() string { return must(os.MkdirTemp(s.programs, "files")) }

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

func (s *suite) program(name string) string { return filepath.Join(s.programs, name) }

// writeFile puts a file into the benchmark's folder, and returns its path.
func (b *bench) writeFile(name, content string) string {
	path := filepath.Join(b.dir, name)
	must(0, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func execute(cmd *exec.Cmd) {
	out, err := cmd.CombinedOutput()
	if err != nil {
		log.Fatalf("%s: %v\n%s", cmd, err, out)
	}
}

func (s *suite) build() {
	execute(exec.Command("go", "build", "-o", s.program("clustertag"), "./cmd/clustertag"))
	for _, f := range []function{tagger, sweeper, bare} {
		buildFunction(f, runtime.GOARCH, s.program(filepath.Base(f.source)))
	}
}

// buildFunction builds a function as the Makefile does.
func buildFunction(f function, arch, output string) {
	cmd := exec.Command("go", "build", "-tags", "lambda.norpc", "-ldflags", "-s -w", "-o", output, f.source)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOARCH="+arch)
	execute(cmd)
}
