//go:build e2e

package e2e

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/clustertag/clustertag/internal/awstest"
)

var (
	tools = os.Getenv("CLUSTERTAG_TOOLS")
	built string // the folder of the binaries
	moto  string // its URL
)

func TestMain(m *testing.M) {
	code, err := setUp(m)
	if err != nil {
		log.Fatal(err)
	}
	os.Exit(code)
}

func setUp(m *testing.M) (code int, err error) {
	if tools == "" {
		return 0, errors.New(`CLUSTERTAG_TOOLS is not set; run "make e2e"`)
	}
	built, err = os.MkdirTemp("", "clustertag-e2e")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(built)
	for _, cmd := range []*exec.Cmd{
		exec.Command("go", "build", "-o", built, "../cmd/clustertag"),
		build("Tagger", filepath.Join(built, "tagger")), build("Sweeper", filepath.Join(built, "sweeper")),
		exec.Command("make", "-C", "..", "bundle", "ARCH="+runtime.GOARCH, "BUNDLE="+filepath.Join(built, "bundle"), "STAGING="+filepath.Join(built, "staging")),
	} {
		if out, err := cmd.CombinedOutput(); err != nil {
			return 0, fmt.Errorf("%s: %w\n%s", cmd, err, out)
		}
	}
	address := freeAddress()
	_, port, _ := net.SplitHostPort(address)
	server := exec.Command(filepath.Join(tools, "moto_server"), "--host", "127.0.0.1", "--port", port)
	moto = "http://" + address
	server.Env = awstest.Environment(moto)
	stop, err := start(server, address)
	if err != nil {
		return 0, err
	}
	defer stop()
	return m.Run(), nil
}

// build is the make target that "sam build" calls, for this machine's processor.
func build(function, folder string) *exec.Cmd {
	return exec.Command("make", "-C", "..", "build-"+function+"Function", "ARTIFACTS_DIR="+folder, "ARCH="+runtime.GOARCH)
}

func freeAddress() string {
	l := must(net.Listen("tcp", "127.0.0.1:0"))
	defer l.Close()
	return l.Addr().String()
}

// start runs a server until stop is called, and waits for it to listen.
func start(cmd *exec.Cmd, address string) (stop func(), err error) {
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	stop = func() {
		_ = cmd.Process.Signal(syscall.SIGTERM) // lets the emulator end its function
		timer := time.AfterFunc(5*time.Second, func() { _ = cmd.Process.Kill() })
		_ = cmd.Wait()
		timer.Stop()
	}
	for range 1200 {
		if conn, err := net.Dial("tcp", address); err == nil {
			return stop, conn.Close()
		}
		time.Sleep(50 * time.Millisecond)
	}
	stop()
	return nil, fmt.Errorf("%s does not listen on %s", cmd.Path, address)
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// scenario runs a test on an empty moto. In it, must fails the test and not the
// process, so that moto is still stopped.
func scenario(t *testing.T, test func()) {
	t.Helper()
	defer func() {
		if r := recover(); r != nil {
			t.Fatal(r)
		}
	}()
	request(http.MethodPost, moto+"/moto-api/reset", "")
	test()
}

func request(method, address, body string) string {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	response, err := http.DefaultClient.Do(must(http.NewRequestWithContext(ctx, method, address, strings.NewReader(body))))
	must(0, err)
	defer response.Body.Close()
	return string(must(io.ReadAll(response.Body)))
}

// refusing returns the URL of a moto that refuses the calls whose form has all
// the words, as moto itself lets everyone do everything.
func refusing(t *testing.T, words ...string) string {
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(moto)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body := must(io.ReadAll(r.Body))
		for _, word := range words {
			if !bytes.Contains(body, []byte(word)) {
				r.Body = io.NopCloser(bytes.NewReader(body))
				proxy.ServeHTTP(w, r)
				return
			}
		}
		w.WriteHeader(http.StatusForbidden)
		if strings.Contains(r.Header.Get("Authorization"), "/ec2/") {
			fmt.Fprint(w, "<Response><Errors><Error><Code>UnauthorizedOperation</Code></Error></Errors></Response>")
		} else {
			fmt.Fprint(w, "<ErrorResponse><Error><Code>AccessDenied</Code></Error></ErrorResponse>")
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// function is a built function in the Lambda emulator.
type function struct{ address, logFile string }

func deploy(t *testing.T, folder, endpoint string, env ...string) function {
	if !filepath.IsAbs(folder) {
		folder = filepath.Join(built, folder)
	}
	f := function{freeAddress(), filepath.Join(t.TempDir(), "log")}
	output := must(os.Create(f.logFile))
	defer output.Close()
	cmd := exec.Command(filepath.Join(tools, "aws-lambda-rie"), "--log-level", "error",
		"--runtime-interface-emulator-address", f.address, "--runtime-api-address", freeAddress(), filepath.Join(folder, "bootstrap"))
	cmd.Env, cmd.Stdout, cmd.Stderr = append(awstest.Environment(endpoint), env...), output, output
	t.Cleanup(must(start(cmd, f.address)))
	return f
}

func (f function) invoke(payload string) string {
	return request(http.MethodPost, "http://"+f.address+"/2015-03-31/functions/function/invocations", payload)
}

func (f function) log() string { return string(must(os.ReadFile(f.logFile))) }

// clustertag runs the command against moto, and checks its exit code.
func clustertag(t *testing.T, code int, args ...string) (stdout, stderr string) {
	t.Helper()
	return clustertagIn(t, "", code, args...)
}

func clustertagIn(t *testing.T, folder string, code int, args ...string) (stdout, stderr string) {
	t.Helper()
	var out, errs strings.Builder
	cmd := exec.Command(filepath.Join(built, "clustertag"), args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = folder, &out, &errs
	cmd.Env = append(awstest.Environment(moto), "XDG_STATE_HOME="+t.TempDir()) // for the journal
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != code {
		t.Fatalf("clustertag %v: %v, want the exit code %d\n%s%s", args, err, code, &out, &errs)
	}
	return out.String(), errs.String()
}

func equal[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func contains(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%q is not in:\n%s", want, text)
		}
	}
}

// rewriting returns the URL of a moto whose answers for EC2 and about log groups are edited.
func rewriting(t *testing.T, edit func(answer string) string) string {
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(moto)))
	proxy.ModifyResponse = func(r *http.Response) error {
		if !strings.Contains(r.Request.Header.Get("Authorization"), "/ec2/") && !strings.HasSuffix(r.Request.Header.Get("X-Amz-Target"), ".DescribeLogGroups") {
			return nil
		}
		answer, err := io.ReadAll(r.Body)
		edited := edit(string(answer))
		r.Body, r.ContentLength = io.NopCloser(strings.NewReader(edited)), int64(len(edited))
		r.Header.Del("Content-Length")
		return err
	}
	server := httptest.NewServer(proxy)
	t.Cleanup(server.Close)
	return server.URL
}
