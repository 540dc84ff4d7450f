package awstest

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/smithy-go"
)

// Server speaks enough of AWS's protocols for a launch by a group, and for a
// sweep. Unlike moto it has EC2's errors and its size of response, and is
// fast enough for 100,000 nodes. An assumed role's access key is its account.
type Server struct {
	Accounts     map[string]*Account
	RoleLifetime time.Duration // by default an hour
	Regions      []string      // that DescribeRegions lists; an account is the same in all of them

	mu      sync.Mutex
	assumed []string
	sent    []string
}

// Assumed returns the ARN of each role that was asked for.
func (s *Server) Assumed() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.assumed
}

var credential = regexp.MustCompile(`Credential=([^/]+)/[^/]+/[^/]+/([^/]+)/`)

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	signed := credential.FindStringSubmatch(r.Header.Get("Authorization"))
	if signed == nil || r.ParseForm() != nil {
		http.Error(w, "not a signed query", http.StatusBadRequest)
		return
	}
	id, service := signed[1], signed[2]
	if s.Accounts[id] == nil {
		id = AccountID
	}
	switch service {
	case "sqs":
		s.serveQueue(w, r)
	case "eks":
		serveEKS(w, r, s.Accounts[id])
	case "organizations":
		serveOrganizations(w, r, s.Accounts[id])
	default:
		s.serveQuery(w, r, id, service)
	}
}

// serveQuery serves the services that take a form and answer with XML.
func (s *Server) serveQuery(w http.ResponseWriter, r *http.Request, id, service string) {
	out := bufio.NewWriterSize(w, 64<<10)
	defer out.Flush()
	w.Header().Set("Content-Type", "text/xml")
	err := s.answer(r.Context(), out, id, service+":"+r.Form.Get("Action"), query(r.Form))
	if err == nil {
		return
	}
	code, message := "InternalError", err.Error()
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		code, message = api.ErrorCode(), api.ErrorMessage()
	}
	status := http.StatusBadRequest
	if code == "InternalError" || code == "RequestLimitExceeded" {
		status = http.StatusServiceUnavailable
	}
	w.WriteHeader(status)
	body := fmt.Sprintf("<Error><Code>%s</Code><Message>%s</Message></Error>", code, html.EscapeString(message))
	if service == "ec2" {
		fmt.Fprintf(out, "<Response><Errors>%s</Errors></Response>", body)
	} else {
		fmt.Fprintf(out, "<ErrorResponse>%s</ErrorResponse>", body)
	}
}

func (s *Server) answer(ctx context.Context, w *bufio.Writer, id, action string, q query) error {
	a := s.Accounts[id]
	switch action {
	case "sts:GetCallerIdentity":
		fmt.Fprintf(w, "<GetCallerIdentityResponse><GetCallerIdentityResult><Account>%[1]s</Account><Arn>arn:aws:iam::%[1]s:root</Arn></GetCallerIdentityResult></GetCallerIdentityResponse>", id)
		return nil
	case "sts:AssumeRole":
		return s.assume(w, *q.text("RoleArn"))
	case "ec2:DescribeRegions":
		fmt.Fprint(w, "<DescribeRegionsResponse><regionInfo>")
		for _, region := range s.Regions {
			fmt.Fprintf(w, "<item><regionName>%s</regionName></item>", region)
		}
		fmt.Fprint(w, "</regionInfo></DescribeRegionsResponse>")
		return nil
	case "ec2:DescribeFleets":
		return respond(ctx, w, a, &ec2.DescribeFleetsInput{}, writeNone[ec2.DescribeFleetsOutput](action))
	case "ec2:GetInstanceMetadataDefaults":
		return respond(ctx, w, a, &ec2.GetInstanceMetadataDefaultsInput{}, writeNone[ec2.GetInstanceMetadataDefaultsOutput](action))
	case "ec2:DescribeInstances":
		in := &ec2.DescribeInstancesInput{InstanceIds: q.list("InstanceId"), Filters: q.filters(), MaxResults: q.number("MaxResults"), NextToken: q.text("NextToken")}
		return respond(ctx, w, a, in, writeInstances)
	case "ec2:DescribeVolumes":
		in := &ec2.DescribeVolumesInput{VolumeIds: q.list("VolumeId"), Filters: q.filters(), MaxResults: q.number("MaxResults"), NextToken: q.text("NextToken")}
		return respond(ctx, w, a, in, writeVolumes)
	case "ec2:CreateTags":
		return respond(ctx, w, a, &ec2.CreateTagsInput{Resources: q.list("ResourceId"), Tags: q.tags()}, func(w *bufio.Writer, _ *ec2.CreateTagsOutput) {
			fmt.Fprint(w, "<CreateTagsResponse><return>true</return></CreateTagsResponse>")
		})
	case "ec2:DeleteTags":
		return respond(ctx, w, a, &ec2.DeleteTagsInput{Resources: q.list("ResourceId"), Tags: q.tags()}, func(w *bufio.Writer, _ *ec2.DeleteTagsOutput) {
			fmt.Fprint(w, "<DeleteTagsResponse><return>true</return></DeleteTagsResponse>")
		})
	case "autoscaling:DescribeAutoScalingGroups":
		return respond(ctx, w, a, &autoscaling.DescribeAutoScalingGroupsInput{
			AutoScalingGroupNames: q.list("AutoScalingGroupNames.member"), MaxRecords: q.number("MaxRecords"), NextToken: q.text("NextToken"),
		}, writeGroups)
	}
	return answerForResources(ctx, w, a, action, q)
}

func respond[Out any](ctx context.Context, w *bufio.Writer, a *Account, in any, write func(*bufio.Writer, *Out)) error {
	out, err := a.call(ctx, in)
	if err == nil {
		write(w, out.(*Out))
	}
	return err
}

func (s *Server) assume(w *bufio.Writer, arn string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.assumed = append(s.assumed, arn)
	account := strings.Split(arn, ":")[4]
	if s.Accounts[account] == nil {
		return Error("AccessDenied", "not authorized to perform: sts:AssumeRole")
	}
	fmt.Fprintf(w, "<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>%s</AccessKeyId><SecretAccessKey>testing</SecretAccessKey>"+
		"<SessionToken>testing</SessionToken><Expiration>%s</Expiration></Credentials></AssumeRoleResult></AssumeRoleResponse>",
		account, time.Now().Add(cmp.Or(s.RoleLifetime, time.Hour)).UTC().Format(time.RFC3339))
	return nil
}

type query url.Values

func (q query) text(name string) *string {
	if values := q[name]; len(values) > 0 {
		return &values[0]
	}
	return nil
}

func (q query) number(name string) *int32 {
	n, err := strconv.ParseInt(aws.ToString(q.text(name)), 10, 32)
	if err != nil {
		return nil
	}
	return aws.Int32(int32(n))
}

func (q query) list(name string) (values []string) {
	for n := 1; q.text(fmt.Sprint(name, ".", n)) != nil; n++ {
		values = append(values, *q.text(fmt.Sprint(name, ".", n)))
	}
	return values
}

func (q query) tags() (list []types.Tag) {
	for n := 1; q.text(fmt.Sprintf("Tag.%d.Key", n)) != nil; n++ {
		list = append(list, types.Tag{Key: q.text(fmt.Sprintf("Tag.%d.Key", n)), Value: q.text(fmt.Sprintf("Tag.%d.Value", n))})
	}
	return list
}

func (q query) filters() (filters []types.Filter) {
	for n := 1; q.text(fmt.Sprintf("Filter.%d.Name", n)) != nil; n++ {
		filters = append(filters, types.Filter{Name: q.text(fmt.Sprintf("Filter.%d.Name", n)), Values: q.list(fmt.Sprintf("Filter.%d.Value", n))})
	}
	return filters
}
