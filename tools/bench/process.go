package main

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/clustertag/clustertag/internal/awstest"
)

// function is a Lambda function, with the size and the timeout that the template gives it.
type function struct {
	source   string
	memoryMB int
	timeout  time.Duration
	queue    string // the variable that names the queue to which it sends
}

var (
	tagger  = function{"./functions/tagger", 256, 2 * time.Minute, "CLUSTERTAG_PARTS_QUEUE_URL"}
	worker  = function{"./functions/tagger", 1024, 15 * time.Minute, ""}
	sweeper = function{"./functions/sweeper", 128, 2 * time.Minute, "CLUSTERTAG_QUEUE_URL"}
	bare    = function{"./tools/bench/bare", 256, 2 * time.Minute, ""}
)

// mostMB leaves a fifth of the function's memory free.
func (f function) mostMB() float64 { return float64(f.memoryMB) * 0.8 }

// side returns a run of a function on a new account.
func (b *bench) side(f function, account func() *awstest.Account, payloads ...string) func() result {
	return func() result {
		return b.measure(account(), func() result { return b.invoke(f, payloads...) })
	}
}

// invoke starts a function, plays Lambda's side of the runtime API for the
// payloads, and times it from the start to the last answer.
func (b *bench) invoke(f function, payloads ...string) result {
	next, answers := make(chan string, 1), make(chan string, 1)
	runtimeAPI := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			answers <- r.URL.Path + " " + string(must(io.ReadAll(r.Body)))
			w.WriteHeader(http.StatusAccepted)
			return
		}
		select {
		case payload := <-next:
			w.Header().Set("Lambda-Runtime-Aws-Request-Id", "1")
			w.Header().Set("Lambda-Runtime-Deadline-Ms", strconv.FormatInt(time.Now().Add(f.timeout).UnixMilli(), 10))
			fmt.Fprint(w, payload)
		case <-r.Context().Done():
		}
	}))

	var output bytes.Buffer
	cmd := exec.Command(b.program(filepath.Base(f.source)))
	cmd.Env = append(awstest.Environment(b.endpoint), b.env...)
	cmd.Env = append(cmd.Env, "AWS_LAMBDA_RUNTIME_API="+strings.TrimPrefix(runtimeAPI.URL, "http://"), fmt.Sprint("AWS_LAMBDA_FUNCTION_MEMORY_SIZE=", f.memoryMB))
	if f.queue != "" {
		cmd.Env = append(cmd.Env, f.queue+"="+b.endpoint+"/queue")
	}
	cmd.Stdout, cmd.Stderr = &output, &output
	start, ended := time.Now(), make(chan error)
	must(0, cmd.Start())
	go func() { ended <- cmd.Wait() }()
	handedBack := 0
	for _, payload := range payloads {
		next <- payload
		select {
		case err := <-ended:
			log.Fatalf("%s: %s ended: %v\n%s", b.name, f.source, err, &output)
		case answer := <-answers:
			if !strings.Contains(answer, "/response ") {
				must(0, cmd.Process.Kill())
				log.Fatalf("%s: %s failed: %s", b.name, f.source, answer)
			}
			handedBack += strings.Count(answer, "itemIdentifier")
		}
	}
	r := result{took: time.Since(start), peakMB: peakMB(cmd), handedBack: handedBack}
	must(0, cmd.Process.Kill())
	<-ended
	runtimeAPI.Close()
	r.cpu = cpuTime(cmd)
	r.warns = strings.Count(output.String(), `"level":"WARN"`)
	return r
}

// command returns a call of the command, in the benchmark's folder and against its server.
func (b *bench) command(args ...string) *exec.Cmd {
	cmd := exec.Command(b.program("clustertag"), args...)
	cmd.Dir = b.dir
	cmd.Env = append(awstest.Environment(b.endpoint), "XDG_STATE_HOME="+b.dir)
	return cmd
}

// runCommand runs the command, which must succeed, and returns its standard output too.
func (b *bench) runCommand(args ...string) (result, string) {
	var stdout, stderr strings.Builder
	cmd := b.command(args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	start := time.Now()
	if err := cmd.Run(); err != nil {
		log.Fatalf("%s: %s: %v\n%s", b.name, cmd, err, &stderr)
	}
	return result{took: time.Since(start), cpu: cpuTime(cmd)}, stdout.String()
}

// cpuTime returns the CPU time of a process that has ended.
func cpuTime(cmd *exec.Cmd) time.Duration {
	return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
}

// peakMB returns the most memory that a running process has held. The figure of
// wait4 would not do: it starts at the size of the parent.
func peakMB(cmd *exec.Cmd) float64 {
	status := must(os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid)))
	return must(strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s+(\d+) kB`).FindSubmatch(status)[1]), 64)) / 1024
}
