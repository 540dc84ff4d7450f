package cloud

import (
	"context"
	"io"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/smithy-go/logging"
)

// attemptTimeout is for one attempt of a call, from its connection to the last byte of its answer.
const attemptTimeout = time.Minute

// LoadConfig loads the SDK's configuration as the AWS CLI would. It adds clustertag to the user
// agent, so that the events of its own writes can be skipped, and gives each attempt a deadline.
func LoadConfig(ctx context.Context, options ...func(*config.LoadOptions) error) (aws.Config, error) {
	client := awshttp.NewBuildableClient().WithTimeout(attemptTimeout)
	cfg, err := config.LoadDefaultConfig(ctx, append(options, config.WithAppID("clustertag"), config.WithHTTPClient(client))...)
	cfg.Logger = logging.Nop{} // the SDK would print a line of its own about an attempt that ran out of time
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
