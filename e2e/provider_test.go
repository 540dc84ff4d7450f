//go:build e2e

package e2e

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/aws/smithy-go/encoding/cbor"
)

// motoForProvider returns the URL of a moto without the three gaps that Terraform's AWS provider
// meets: moto does not speak CloudWatch's CBOR protocol, forgets a function's logging
// configuration, and puts spaces into a queue's redrive policy.
func motoForProvider(t *testing.T) string {
	var logging sync.Map // by function
	watch := &cloudWatch{alarms: map[cbor.Value]cbor.Map{}, dashboards: map[cbor.Value]cbor.Map{}}
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(moto)))
	proxy.ModifyResponse = func(r *http.Response) error {
		body := must(io.ReadAll(r.Body))
		if setting, ok := logging.Load(path.Base(r.Request.URL.Path)); ok {
			body = bytes.Replace(body, []byte(`"Configuration": {`), []byte(`"Configuration": {`+setting.(string)+","), 1)
		}
		body = redrivePolicy.ReplaceAllFunc(body, func(policy []byte) []byte { return bytes.ReplaceAll(policy, []byte(" "), nil) })
		r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
		r.Header.Set("Content-Length", strconv.Itoa(len(body)))
		return nil
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body := must(io.ReadAll(r.Body))
		if r.Header.Get("Smithy-Protocol") != "" {
			watch.serve(w, path.Base(r.URL.Path), must(cbor.Decode(body)).(cbor.Map))
			return
		}
		if setting := loggingConfig.Find(body); setting != nil && strings.HasSuffix(r.URL.Path, "/functions") {
			logging.Store(string(functionName.FindSubmatch(body)[1]), string(setting))
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

var (
	redrivePolicy = regexp.MustCompile(`"RedrivePolicy": "\{[^}]*\}"`)
	loggingConfig = regexp.MustCompile(`"LoggingConfig":\{[^}]*\}`)
	functionName  = regexp.MustCompile(`"FunctionName":"([^"]+)"`)
)

// cloudWatch keeps alarms and dashboards as they were put, and checks nothing.
type cloudWatch struct {
	mu                 sync.Mutex
	alarms, dashboards map[cbor.Value]cbor.Map
}

func (c *cloudWatch) serve(w http.ResponseWriter, operation string, in cbor.Map) {
	c.mu.Lock()
	defer c.mu.Unlock()
	out := cbor.Map{}
	switch operation {
	case "PutMetricAlarm":
		in["AlarmArn"] = "arn:aws:cloudwatch:us-east-1:" + motoAccount + ":alarm:" + in["AlarmName"].(cbor.String)
		c.alarms[in["AlarmName"]] = in
	case "DescribeAlarms":
		if alarm, ok := c.alarms[in["AlarmNames"].(cbor.List)[0]]; ok {
			out["MetricAlarms"] = cbor.List{alarm}
		}
	case "DeleteAlarms":
		delete(c.alarms, in["AlarmNames"].(cbor.List)[0])
	case "PutDashboard":
		c.dashboards[in["DashboardName"]] = in
	case "GetDashboard":
		out = c.dashboards[in["DashboardName"]]
	case "DeleteDashboards":
		delete(c.dashboards, in["DashboardNames"].(cbor.List)[0])
	}
	w.Header().Set("Smithy-Protocol", "rpc-v2-cbor")
	_, _ = w.Write(cbor.Encode(out))
}
