package cloud_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/cloud"
	"github.com/clustertag/clustertag/pkg/resource"
)

func TestARegionThatDoesNotAnswerIsGivenUpAfterOneCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, attempts := &awstest.Server{Accounts: map[string]*awstest.Account{awstest.AccountID: nodes(1)}}, 0
		client := smithyhttp.ClientDoFunc(func(r *http.Request) (*http.Response, error) {
			if strings.Contains(r.Header.Get("Authorization"), "/eu-west-1/") {
				attempts++
				time.Sleep(time.Minute)
				return nil, os.ErrDeadlineExceeded
			}
			answer := httptest.NewRecorder()
			server.ServeHTTP(answer, r)
			return answer.Result(), nil
		})
		accounts := cloud.NewAccounts(aws.Config{
			Region: awstest.Region, BaseEndpoint: aws.String("http://127.0.0.1:9"), HTTPClient: client,
			Credentials: credentials.NewStaticCredentialsProvider("testing", "testing", ""),
		}, "")

		silent := open(t, accounts, awstest.AccountID, "eu-west-1")
		first := silent.Read(t.Context(), resource.Group.Ref("g")).Unread
		volume := resource.Volume.Ref(awstest.VolumeID(0))
		second := silent.Read(t.Context(), volume).Unread
		for problem, want := range map[*resource.Problem]string{first: "did not answer in time", second: "an earlier call in this region got no answer"} {
			if problem.Code != resource.Failed || problem.Lasting || problem.OutOfTime || !strings.Contains(problem.Message, want) {
				t.Errorf("got %+v, want a passing failure that says %q", *problem, want)
			}
		}
		if attempts != 3 {
			t.Errorf("%d attempts, want the three of one call", attempts)
		}
		if problem := open(t, accounts, awstest.AccountID, awstest.Region).Read(t.Context(), volume).Unread; problem != nil {
			t.Errorf("another region has %v", problem)
		}
	})
}
