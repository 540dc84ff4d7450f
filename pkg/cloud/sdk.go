package cloud

import (
	"context"
	"io"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
)

// LoadConfig loads the SDK's configuration as the AWS CLI would. It adds clustertag
// to the user agent, so that the events of its own writes can be skipped, and sets
// a timeout for a server that does not answer.
func LoadConfig(ctx context.Context, options ...func(*config.LoadOptions) error) (aws.Config, error) {
	client := awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) { t.ResponseHeaderTimeout = time.Minute })
	cfg, err := config.LoadDefaultConfig(ctx, append(options, config.WithAppID("clustertag"), config.WithHTTPClient(client))...)
	cfg.HTTPClient = sharedClient{cfg.HTTPClient}
	return cfg, err
}

// sharedClient gives all accounts one pool of connections, where the SDK would
// copy its own client for each.
type sharedClient struct{ aws.HTTPClient }

// Do hides the body's WriteTo. The SDK closes the body as soon as an answer
// begins, and from then on its WriteTo fails. If net/http is still checking for
// the body's end, it drops the connection, and the call has to be made again.
func (c sharedClient) Do(r *http.Request) (*http.Response, error) {
	if r.Body != nil && r.Body != http.NoBody {
		r.Body = struct{ io.ReadCloser }{r.Body}
	}
	return c.HTTPClient.Do(r)
}
