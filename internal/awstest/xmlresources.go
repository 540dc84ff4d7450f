package awstest

import (
	"bufio"
	"context"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
)

// answerForResources serves the reads of the kinds in the setting "resources". It describes
// interfaces, snapshots and version 2 load balancers, and has none of the other kinds.
func answerForResources(ctx context.Context, w *bufio.Writer, a *Account, action string, q query) error {
	size, token := q.number("MaxResults"), q.text("NextToken")
	switch action {
	case "ec2:DescribeNetworkInterfaces":
		return respond(ctx, w, a, &ec2.DescribeNetworkInterfacesInput{Filters: q.filters(), MaxResults: size, NextToken: token}, writeInterfaces)
	case "ec2:DescribeSnapshots":
		return respond(ctx, w, a, &ec2.DescribeSnapshotsInput{OwnerIds: q.list("Owner"), Filters: q.filters(), MaxResults: size, NextToken: token}, writeSnapshots)
	case "ec2:DescribeAddresses":
		return respond(ctx, w, a, &ec2.DescribeAddressesInput{}, writeNone[ec2.DescribeAddressesOutput](action))
	case "ec2:DescribeSecurityGroups":
		return respond(ctx, w, a, &ec2.DescribeSecurityGroupsInput{}, writeNone[ec2.DescribeSecurityGroupsOutput](action))
	case "elasticloadbalancing:DescribeTargetGroups":
		return respond(ctx, w, a, &elbv2.DescribeTargetGroupsInput{}, writeNone[elbv2.DescribeTargetGroupsOutput](action))
	case "elasticloadbalancing:DescribeTags":
		return respond(ctx, w, a, &elbv2.DescribeTagsInput{ResourceArns: q.list("ResourceArns.member")}, writeBalancerTags)
	case "elasticloadbalancing:DescribeLoadBalancers":
		if *q.text("Version") == "2012-06-01" {
			return respond(ctx, w, a, &elb.DescribeLoadBalancersInput{}, writeNone[elb.DescribeLoadBalancersOutput](action))
		}
		return respond(ctx, w, a, &elbv2.DescribeLoadBalancersInput{PageSize: q.number("PageSize"), Marker: q.text("Marker")}, writeBalancers)
	}
	return Error("InvalidAction", "this server does not serve "+action)
}

func writeNone[Out any](action string) func(*bufio.Writer, *Out) {
	_, call, _ := strings.Cut(action, ":")
	return func(w *bufio.Writer, _ *Out) { fmt.Fprintf(w, "<%sResponse><%[1]sResult/></%[1]sResponse>", call) }
}

func writeInterfaces(w *bufio.Writer, out *ec2.DescribeNetworkInterfacesOutput) {
	fmt.Fprint(w, "<DescribeNetworkInterfacesResponse><networkInterfaceSet>")
	for _, n := range out.NetworkInterfaces {
		fmt.Fprint(w, strings.NewReplacer(
			"eni-0123456789abcdef0<", *n.NetworkInterfaceId+"<", "<attachment>", "<attachment><instanceId>"+*n.Attachment.InstanceId+"</instanceId>",
		).Replace(strings.TrimSuffix(networkInterface, "</item>")))
		writeTags(w, n.TagSet)
		fmt.Fprint(w, "</item>")
	}
	fmt.Fprint(w, "</networkInterfaceSet>")
	writeToken(w, "nextToken", out.NextToken)
	fmt.Fprint(w, "</DescribeNetworkInterfacesResponse>")
}

func writeSnapshots(w *bufio.Writer, out *ec2.DescribeSnapshotsOutput) {
	fmt.Fprint(w, "<DescribeSnapshotsResponse><snapshotSet>")
	for _, s := range out.Snapshots {
		fmt.Fprintf(w, "<item><snapshotId>%s</snapshotId><volumeId>%s</volumeId><status>completed</status><startTime>2026-01-15T09:00:00.000Z</startTime>"+
			"<progress>100%%</progress><ownerId>%s</ownerId><volumeSize>100</volumeSize><description>Created by a schedule</description>"+
			"<encrypted>true</encrypted><storageTier>standard</storageTier>", *s.SnapshotId, *s.VolumeId, AccountID)
		writeTags(w, s.Tags)
		fmt.Fprint(w, "</item>")
	}
	fmt.Fprint(w, "</snapshotSet>")
	writeToken(w, "nextToken", out.NextToken)
	fmt.Fprint(w, "</DescribeSnapshotsResponse>")
}

func writeBalancers(w *bufio.Writer, out *elbv2.DescribeLoadBalancersOutput) {
	fmt.Fprint(w, "<DescribeLoadBalancersResponse><DescribeLoadBalancersResult><LoadBalancers>")
	for _, b := range out.LoadBalancers {
		fmt.Fprintf(w, "<member><LoadBalancerArn>%s</LoadBalancerArn><LoadBalancerName>web</LoadBalancerName><Type>network</Type></member>", *b.LoadBalancerArn)
	}
	fmt.Fprint(w, "</LoadBalancers>")
	writeToken(w, "NextMarker", out.NextMarker)
	fmt.Fprint(w, "</DescribeLoadBalancersResult></DescribeLoadBalancersResponse>")
}

func writeBalancerTags(w *bufio.Writer, out *elbv2.DescribeTagsOutput) {
	fmt.Fprint(w, "<DescribeTagsResponse><DescribeTagsResult><TagDescriptions>")
	for _, d := range out.TagDescriptions {
		fmt.Fprintf(w, "<member><ResourceArn>%s</ResourceArn><Tags>", *d.ResourceArn)
		for _, t := range d.Tags {
			fmt.Fprintf(w, "<member><Key>%s</Key><Value>%s</Value></member>", escaped(t.Key), escaped(t.Value))
		}
		fmt.Fprint(w, "</Tags></member>")
	}
	fmt.Fprint(w, "</TagDescriptions></DescribeTagsResult></DescribeTagsResponse>")
}
