package awstest

import (
	"bufio"
	"fmt"
	"html"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
)

// instanceDetails is what EC2 says of an instance beyond what a tagger reads.
// With it an instance takes about 6 KB, all of which a client has to parse. Its interfaces have no ids, so that none is waited for.
var instanceDetails = `<imageId>ami-0123456789abcdef0</imageId><privateDnsName>ip-10-0-1-10.ec2.internal</privateDnsName><dnsName/>` +
	`<amiLaunchIndex>0</amiLaunchIndex><instanceType>m7g.large</instanceType><launchTime>2026-01-15T09:00:00.000Z</launchTime>` +
	`<placement><availabilityZone>us-east-1a</availabilityZone><groupName/><tenancy>default</tenancy></placement>` +
	`<monitoring><state>disabled</state></monitoring><subnetId>subnet-0123456789abcdef0</subnetId><vpcId>vpc-0123456789abcdef0</vpcId>` +
	`<privateIpAddress>10.0.1.10</privateIpAddress><sourceDestCheck>true</sourceDestCheck><architecture>arm64</architecture>` +
	`<virtualizationType>hvm</virtualizationType><hypervisor>xen</hypervisor><ebsOptimized>true</ebsOptimized><enaSupport>true</enaSupport>` +
	`<iamInstanceProfile><arn>arn:aws:iam::111122223333:instance-profile/nodes</arn><id>AIPAEXAMPLE</id></iamInstanceProfile>` +
	`<cpuOptions><coreCount>2</coreCount><threadsPerCore>1</threadsPerCore></cpuOptions><platformDetails>Linux/UNIX</platformDetails>` +
	`<metadataOptions><state>applied</state><httpTokens>required</httpTokens><httpPutResponseHopLimit>2</httpPutResponseHopLimit>` +
	`<httpEndpoint>enabled</httpEndpoint><instanceMetadataTags>disabled</instanceMetadataTags></metadataOptions>` +
	`<networkInterfaceSet>` + strings.Repeat(strings.ReplaceAll(networkInterface, "networkInterfaceId>", "description>"), 2) + `</networkInterfaceSet>`

var networkInterface = `<item><networkInterfaceId>eni-0123456789abcdef0</networkInterfaceId><subnetId>subnet-0123456789abcdef0</subnetId>` +
	`<vpcId>vpc-0123456789abcdef0</vpcId><ownerId>111122223333</ownerId><status>in-use</status><macAddress>02:00:00:00:00:01</macAddress>` +
	`<groupSet><item><groupId>sg-0123456789abcdef0</groupId><groupName>nodes</groupName></item></groupSet>` +
	`<attachment><attachmentId>eni-attach-0123456789abcdef0</attachmentId><deviceIndex>0</deviceIndex><status>attached</status>` +
	`<attachTime>2026-01-15T09:00:00.000Z</attachTime><deleteOnTermination>true</deleteOnTermination></attachment><privateIpAddressesSet>` +
	strings.Repeat(`<item><privateIpAddress>10.0.1.11</privateIpAddress><privateDnsName>ip-10-0-1-11.ec2.internal</privateDnsName><primary>false</primary></item>`, 11) +
	`</privateIpAddressesSet></item>`

func escaped(s *string) string { return html.EscapeString(aws.ToString(s)) }

func writeToken(w *bufio.Writer, name string, token *string) {
	if token != nil {
		fmt.Fprintf(w, "<%s>%s</%[1]s>", name, *token)
	}
}

func writeTags(w *bufio.Writer, list []types.Tag) {
	fmt.Fprint(w, "<tagSet>")
	for _, t := range list {
		fmt.Fprintf(w, "<item><key>%s</key><value>%s</value></item>", escaped(t.Key), escaped(t.Value))
	}
	fmt.Fprint(w, "</tagSet>")
}

func writeInstances(w *bufio.Writer, out *ec2.DescribeInstancesOutput) {
	fmt.Fprint(w, "<DescribeInstancesResponse><reservationSet>")
	for _, r := range out.Reservations {
		for _, i := range r.Instances {
			fmt.Fprintf(w, "<item><reservationId>r-0123456789abcdef0</reservationId><ownerId>%s</ownerId><instancesSet><item><instanceId>%s</instanceId>"+
				"<instanceState><code>16</code><name>%s</name></instanceState>%s<rootDeviceType>ebs</rootDeviceType><rootDeviceName>%s</rootDeviceName><blockDeviceMapping>",
				AccountID, *i.InstanceId, i.State.Name, instanceDetails, escaped(i.RootDeviceName))
			for _, m := range i.BlockDeviceMappings {
				fmt.Fprintf(w, "<item><deviceName>%s</deviceName><ebs><volumeId>%s</volumeId><status>attached</status><deleteOnTermination>%t</deleteOnTermination></ebs></item>",
					*m.DeviceName, *m.Ebs.VolumeId, *m.Ebs.DeleteOnTermination)
			}
			fmt.Fprint(w, "</blockDeviceMapping>")
			writeTags(w, i.Tags)
			fmt.Fprint(w, "</item></instancesSet></item>")
		}
	}
	fmt.Fprint(w, "</reservationSet>")
	writeToken(w, "nextToken", out.NextToken)
	fmt.Fprint(w, "</DescribeInstancesResponse>")
}

func writeVolumes(w *bufio.Writer, out *ec2.DescribeVolumesOutput) {
	fmt.Fprint(w, "<DescribeVolumesResponse><volumeSet>")
	for _, v := range out.Volumes {
		fmt.Fprintf(w, "<item><volumeId>%s</volumeId><size>%d</size><snapshotId>snap-0123456789abcdef0</snapshotId><availabilityZone>us-east-1a</availabilityZone>"+
			"<status>%s</status><createTime>2026-01-15T09:00:00.000Z</createTime><volumeType>gp3</volumeType><iops>3000</iops><encrypted>true</encrypted><attachmentSet>",
			*v.VolumeId, aws.ToInt32(v.Size), v.State)
		for _, a := range v.Attachments {
			fmt.Fprintf(w, "<item><volumeId>%s</volumeId><instanceId>%s</instanceId><device>/dev/xvda</device><status>attached</status>"+
				"<attachTime>2026-01-15T09:00:00.000Z</attachTime><deleteOnTermination>true</deleteOnTermination></item>", *v.VolumeId, *a.InstanceId)
		}
		fmt.Fprint(w, "</attachmentSet>")
		writeTags(w, v.Tags)
		fmt.Fprint(w, "</item>")
	}
	fmt.Fprint(w, "</volumeSet>")
	writeToken(w, "nextToken", out.NextToken)
	fmt.Fprint(w, "</DescribeVolumesResponse>")
}

func writeGroups(w *bufio.Writer, out *autoscaling.DescribeAutoScalingGroupsOutput) {
	fmt.Fprint(w, "<DescribeAutoScalingGroupsResponse><DescribeAutoScalingGroupsResult><AutoScalingGroups>")
	for _, g := range out.AutoScalingGroups {
		fmt.Fprintf(w, "<member><AutoScalingGroupName>%s</AutoScalingGroupName><Instances>", escaped(g.AutoScalingGroupName))
		for _, i := range g.Instances {
			fmt.Fprintf(w, "<member><InstanceId>%s</InstanceId><InstanceType>m7g.large</InstanceType><AvailabilityZone>us-east-1a</AvailabilityZone>"+
				"<LifecycleState>InService</LifecycleState><HealthStatus>Healthy</HealthStatus><ProtectedFromScaleIn>false</ProtectedFromScaleIn></member>", *i.InstanceId)
		}
		fmt.Fprint(w, "</Instances><Tags>")
		for _, t := range g.Tags {
			fmt.Fprintf(w, "<member><Key>%s</Key><Value>%s</Value><PropagateAtLaunch>%t</PropagateAtLaunch></member>", escaped(t.Key), escaped(t.Value), aws.ToBool(t.PropagateAtLaunch))
		}
		fmt.Fprint(w, "</Tags></member>")
	}
	fmt.Fprint(w, "</AutoScalingGroups>")
	writeToken(w, "NextToken", out.NextToken)
	fmt.Fprint(w, "</DescribeAutoScalingGroupsResult></DescribeAutoScalingGroupsResponse>")
}
