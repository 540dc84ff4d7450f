package cloud

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"github.com/clustertag/clustertag/pkg/resource"
)

// stallingConfig is LoadConfig on a network in memory. Each answer is its start, and then a space every second, for ever.
func stallingConfig(t *testing.T, start string, attempts *atomic.Int32) aws.Config {
	cfg, err := LoadConfig(t.Context(), config.WithRegion("us-east-1"), config.WithBaseEndpoint("http://127.0.0.1:9"), config.WithRetryMaxAttempts(2),
		config.WithCredentialsProvider(credentials.NewStaticCredentialsProvider("testing", "testing", "")))
	if err != nil {
		t.Fatal(err)
	}
	answer := func(conn net.Conn) {
		request, err := http.ReadRequest(bufio.NewReader(conn))
		if err == nil {
			attempts.Add(1)
			_, err = io.Copy(io.Discard, request.Body)
		}
		for next := start; err == nil; next = " " {
			time.Sleep(time.Second)
			_, err = io.WriteString(conn, next)
		}
	}
	cfg.HTTPClient = sharedClient{cfg.HTTPClient.(sharedClient).HTTPClient.(*awshttp.BuildableClient).WithTransportOptions(func(transport *http.Transport) {
		transport.DialContext = func(context.Context, string, string) (net.Conn, error) {
			client, server := net.Pipe()
			go answer(server)
			return client, nil
		}
	})}
	return cfg
}

func TestAnAnswerThatNeverEndsIsTriedAgainAndThenGivenUp(t *testing.T) {
	const headers = "\r\nContent-Length: 1000000\r\n\r\n"
	for _, start := range []string{"HTTP/1.1 200 OK", "HTTP/1.1 200 OK" + headers, "HTTP/1.1 503 Unavailable" + headers} {
		for _, ref := range []resource.Ref{resource.Instance.Ref("i-00000001"), resource.Group.Ref("g"), resource.EKSCluster.Ref("a")} {
			synctest.Test(t, func(t *testing.T) {
				var attempts atomic.Int32
				region := NewRegion(NewAccounts(stallingConfig(t, start, &attempts), "").own("us-east-1"))
				problem := region.Read(t.Context(), ref).Unread
				if !problem.Has(resource.Failed) || problem.Lasting || problem.OutOfTime || !strings.Contains(problem.Message, "did not answer in time") || attempts.Load() != 2 {
					t.Errorf("%s, after %q: got %+v after %d attempts", ref.Kind, start, problem, attempts.Load())
				}
				time.Sleep(time.Minute) // for the server to notice that its connections are closed
			})
		}
	}
}
