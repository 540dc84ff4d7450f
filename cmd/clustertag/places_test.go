package main

import (
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/cloud"
	"github.com/clustertag/clustertag/pkg/event"
	"github.com/clustertag/clustertag/pkg/handler"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/tagger"
)

func TestAListOfRegionsThatCannotBeReadIsAFindingAndAFailure(t *testing.T) {
	const member = "222222222222"
	for _, c := range []struct {
		action, code string
		exitCode     int
		want         string
	}{
		{},
		{"AssumeRole", "Throttling", 1, "regions could not be listed, so none was covered: sts:AssumeRole"},
		{"DescribeRegions", "UnauthorizedOperation", 1, "regions could not be listed, so none was covered: ec2:DescribeRegions"},
		{"AssumeRole", "AccessDenied", 0, "sts:AssumeRole is denied"},
	} {
		account, refused := awstest.Clusters(1, 1).Build(), false
		server := &awstest.Server{Accounts: map[string]*awstest.Account{member: account}, Regions: []string{"eu-west-1", "us-east-1", "us-west-2"}}
		run := inFolderWith(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if c.action != "" && r.FormValue("Action") == c.action && !refused {
				refused = true // only the first call fails
				awstest.QueryError(w, c.code, "")
				return
			}
			server.ServeHTTP(w, r)
		}))
		t.Setenv("AWS_MAX_ATTEMPTS", "1")
		out := run(c.exitCode, "sweep", "--accounts", member, "--role-name", "tagger", "--all-regions", "--yes")
		wantRegions := 0
		if c.action == "" {
			wantRegions = 3
		} else {
			mustContain(t, out, ": "+member+" (", c.want)
		}
		if got := strings.Count(out, "writing to the AWS account"); got != wantRegions {
			t.Errorf("%s of %s: %d regions are swept, want %d:\n%s", c.code, c.action, got, wantRegions, out)
		}
	}
}

// optIn is a server at which the region af-south-1 rejects credentials.
type optIn struct {
	*awstest.Server
	rejections  int    // how many calls to EC2 it rejects; -1 for all calls to every service
	everywhere  bool   // the credentials are bad, so EC2 rejects them in every region
	listingCode string // the error of DescribeRegions, if any
	mu          sync.Mutex
}

func ec2Error(w http.ResponseWriter, code string) {
	http.Error(w, "<Response><Errors><Error><Code>"+code+"</Code></Error></Errors></Response>", http.StatusUnauthorized)
}

func (s *optIn) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	signed := r.Header.Get("Authorization")
	isThere, isEC2 := strings.Contains(signed, "/af-south-1/"), strings.Contains(signed, "/ec2/")
	switch {
	case isEC2 && (s.everywhere || isThere && s.rejections != 0):
		s.rejections = max(s.rejections-1, -1)
		ec2Error(w, "AuthFailure")
	case isThere && s.rejections < 0:
		awstest.QueryError(w, "InvalidClientTokenId", "")
	case s.listingCode != "" && r.FormValue("Action") == "DescribeRegions":
		ec2Error(w, s.listingCode)
	default:
		s.Server.ServeHTTP(w, r)
	}
}

func TestOnlyARegionThatIsNotEnabledIsPassedOver(t *testing.T) {
	const member, both, denied = "222222222222", "--regions af-south-1,us-east-1", "UnauthorizedOperation"
	for _, c := range []struct {
		name, flags string
		server      *optIn
		isListed    bool
		exitCode    int
		passedOver  bool
	}{
		{name: "not enabled", flags: both, server: &optIn{rejections: -1}, passedOver: true},
		{name: "a role that may not list regions", flags: both, server: &optIn{rejections: -1, listingCode: denied}, passedOver: true},
		{name: "also the default region", flags: both + " --region af-south-1", server: &optIn{rejections: -1}, passedOver: true},
		{name: "only the default region", flags: "--all-regions --region af-south-1", server: &optIn{rejections: -1}},
		{name: "enabled", flags: "--regions af-south-1", server: &optIn{}},
		{name: "bad credentials", flags: both, server: &optIn{everywhere: true}, exitCode: 1},
		{name: "credentials that only the default regions take", flags: both, server: &optIn{rejections: -1}, isListed: true, exitCode: 1},
		{name: "a passing fault", flags: both, server: &optIn{rejections: 1, listingCode: denied}, exitCode: 1},
		{name: "a list that fails", flags: both, server: &optIn{rejections: -1, listingCode: "InternalError"}, exitCode: 1},
	} {
		t.Run(c.name, func(t *testing.T) {
			account := awstest.Clusters(1, 1).Build()
			c.server.Server = &awstest.Server{Accounts: map[string]*awstest.Account{member: account}, Regions: []string{"us-east-1"}}
			if c.isListed {
				c.server.Regions = append(c.server.Regions, "af-south-1")
			}
			run := inFolderWith(t, c.server)
			t.Setenv("AWS_MAX_ATTEMPTS", "1")
			out := run(c.exitCode, strings.Fields("sweep --yes --detailed-exitcode --role-name tagger --accounts "+member+" "+c.flags)...)
			if strings.Contains(out, "passing over af-south-1") != c.passedOver || strings.Contains(out, "region-disabled") != c.passedOver {
				t.Errorf("want passed over: %t, got:\n%s", c.passedOver, out)
			}
			if tags := account.Tags()[awstest.VolumeID(0)]; (len(tags) > 0) == c.server.everywhere {
				t.Errorf("the volume has %q", tags)
			}
		})
	}
}

func TestTheFunctionsSweepOfARegionThatIsNotEnabledSucceeds(t *testing.T) {
	for _, badCredentials := range []bool{false, true} {
		serveHandler(t, &optIn{Server: &awstest.Server{}, rejections: -1, everywhere: badCredentials, listingCode: "UnauthorizedOperation"})
		sdk, err := cloud.LoadConfig(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		var log strings.Builder
		function := handler.Handler{Tagger: &tagger.Tagger{Accounts: cloud.NewAccounts(sdk, ""), Apply: true}, Output: &log}
		_, err = function.Invoke(t.Context(), []byte(event.Sweep(resource.Place{Account: awstest.AccountID, Region: "af-south-1"}, time.Time{})))
		if (err != nil) != badCredentials || strings.Contains(log.String(), `"code":"region-disabled"`) == badCredentials {
			t.Errorf("with bad credentials: %t: got %v and the log:\n%s", badCredentials, err, &log)
		}
	}
}
