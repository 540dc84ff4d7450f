package awstest

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-lambda-go/events"

	"github.com/clustertag/clustertag/pkg/event"
	"github.com/clustertag/clustertag/pkg/resource"
)

// Origin is where and when events happen.
type Origin struct {
	Account, Region string
	Time            time.Time
}

// Now is the default account and region, at this moment.
func Now() Origin { return Origin{AccountID, Region, time.Now()} }

// Call returns the EventBridge event of an API call. request and response are JSON.
func (o Origin) Call(service, name, request, response string) string {
	return fmt.Sprintf(`{"version":"0","detail-type":"AWS API Call via CloudTrail","source":"aws.%s","account":%q,"time":%q,"region":%q,`+
		`"detail":{"eventSource":"%[1]s.amazonaws.com","eventName":%[5]q,"requestParameters":%s,"responseElements":%s}}`,
		service, o.Account, o.Time.UTC().Format(time.RFC3339), o.Region, name, request, response)
}

// RunInstances returns the event of a launch.
func (o Origin) RunInstances(ids ...string) string {
	items := make([]string, len(ids))
	for i, id := range ids {
		items[i] = fmt.Sprintf(`{"instanceId":%q}`, id)
	}
	return o.Call("ec2", "RunInstances", "{}", `{"instancesSet":{"items":[`+strings.Join(items, ",")+`]}}`)
}

// RunTagged returns the event of a launch that shows the tags of the instance and of its root volume.
func (o Origin) RunTagged(id string, instance, volume resource.Tags) string {
	request := `{"tagSpecificationSet":{"items":[{"resourceType":"volume","tags":` + tagList(volume) + `}]}}`
	return o.Call("ec2", "RunInstances", request, fmt.Sprintf(`{"instancesSet":{"items":[{"instanceId":%q,"tagSet":{"items":%s}}]}}`, id, tagList(instance)))
}

// CreateTagged returns the event of a new volume or security group that shows its tags.
func (o Origin) CreateTagged(ref resource.Ref, s resource.Tags) string {
	specification := fmt.Sprintf(`"requestParameters":{"tagSpecificationSet":{"items":[{"resourceType":%q,"tags":%s}]},`, ref.Kind, tagList(s))
	return strings.Replace(o.Created(ref.Kind.Spec(), ref.ID), `"requestParameters":{`, specification, 1)
}

// Attach returns the event that attaches a volume or an address to an instance.
func (o Origin) Attach(ref resource.Ref, instance string) string {
	if ref.Kind == resource.Address {
		return o.Call("ec2", "AssociateAddress", fmt.Sprintf(`{"allocationId":%q,"instanceId":%q}`, ref.ID, instance), `{"associationId":"eipassoc-0000000f"}`)
	}
	both := fmt.Sprintf(`{"volumeId":%q,"instanceId":%q}`, ref.ID, instance)
	return o.Call("ec2", "AttachVolume", both, both)
}

func tagList(s resource.Tags) string {
	var items []string
	for _, key := range s.Keys() {
		items = append(items, fmt.Sprintf(`{"key":%s,"value":%s}`, marshal(key), marshal(s[key])))
	}
	return "[" + strings.Join(items, ",") + "]"
}

// CreateFleet returns the event of an instant fleet.
func (o Origin) CreateFleet(fleet string, ids ...string) string {
	return o.Call("ec2", "CreateFleet", `{"CreateFleetRequest":{"Type":"instant"}}`,
		fmt.Sprintf(`{"CreateFleetResponse":{"fleetId":%q,"errorSet":"","fleetInstanceSet":{"item":{"instanceIds":{"item":%s}}}}}`, fleet, marshal(ids)))
}

// CreateGroup returns the event of a new group.
func (o Origin) CreateGroup(name string) string {
	return o.Call("autoscaling", "CreateAutoScalingGroup", `{"autoScalingGroupName":`+marshal(name)+`}`, "null")
}

// TagGroup returns the event of a change to a group's tags.
func (o Origin) TagGroup(name string) string {
	return o.Call("autoscaling", "CreateOrUpdateTags", `{"tags":[{"resourceId":`+marshal(name)+`}]}`, "null")
}

// TagNodegroup returns the event of a change to a managed node group's tags.
func (o Origin) TagNodegroup(cluster, name string) string {
	return o.Call("eks", "TagResource", fmt.Sprintf(`{"resourceArn":"arn:aws:eks:%s:%s:nodegroup/%s/%s/1a2b"}`, o.Region, o.Account, cluster, name), "null")
}

// TagCluster returns the event of a change to an EKS cluster's tags.
func (o Origin) TagCluster(name string) string {
	return o.Call("eks", "TagResource", fmt.Sprintf(`{"resourceArn":"arn:aws:eks:%s:%s:cluster/%s"}`, o.Region, o.Account, name), "null")
}

// Created returns the event that announces a resource of a kind in the setting "resources".
// An interface has none.
func (o Origin) Created(k *resource.Spec, id string) string {
	quoted := marshal(id)
	switch {
	case k == resource.Volume.Spec():
		return o.Call("ec2", "CreateVolume", `{"size":"20"}`, `{"volumeId":`+quoted+`}`)
	case k == resource.Snapshot.Spec():
		return o.Call("ec2", "CreateSnapshot", `{"volumeId":"vol-0000000f"}`, `{"snapshotId":`+quoted+`}`)
	case k == resource.Address.Spec():
		return o.Call("ec2", "AssociateAddress", `{"allocationId":`+quoted+`}`, `{"associationId":"eipassoc-0000000f"}`)
	case k == resource.SecurityGroup.Spec():
		return o.Call("ec2", "CreateSecurityGroup", `{"groupName":"web"}`, `{"groupId":`+quoted+`}`)
	case k == resource.TargetGroup.Spec():
		return o.Call(k.Service, "CreateTargetGroup", `{"name":"web"}`, `{"targetGroups":[{"targetGroupArn":`+quoted+`}]}`)
	case k == resource.LoadBalancer.Spec() && strings.HasPrefix(id, "arn:"):
		return o.Call(k.Service, "CreateLoadBalancer", `{"name":"web"}`, `{"loadBalancers":[{"loadBalancerArn":`+quoted+`}]}`)
	case k == resource.LoadBalancer.Spec():
		return o.Call(k.Service, "CreateLoadBalancer", `{"loadBalancerName":`+quoted+`}`, `{"dNSName":"web.example.com"}`)
	}
	panic("no event announces a " + string(k.Kind))
}

// Message returns an SQS message whose receipt handle is its id.
func Message(id, body string, receives int) events.SQSMessage {
	return events.SQSMessage{
		MessageId: id, ReceiptHandle: id, Body: body, EventSource: "aws:sqs",
		EventSourceARN: "arn:aws:sqs:" + Region + ":" + AccountID + ":events",
		Attributes:     map[string]string{"ApproximateReceiveCount": strconv.Itoa(receives)},
	}
}

// Batch returns an SQS batch whose messages have the ids "0", "1" and so on.
func Batch(bodies ...string) string {
	var batch events.SQSEvent
	for i, body := range bodies {
		batch.Records = append(batch.Records, Message(strconv.Itoa(i), body, 1))
	}
	return marshal(batch)
}

func marshal(v any) string {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(data)
}

// Sweep returns the event of a scheduled sweep.
func Sweep(account, region string) string {
	return event.Sweep(resource.Place{Account: account, Region: region}, time.Time{})
}

// Naming returns the targets of an event that names resources of one kind.
func Naming(k resource.Kind, ids ...string) event.Targets { return Finding(k, resource.ByID, ids...) }

// Finding returns the targets of an event that has a query for each value.
func Finding(k resource.Kind, by resource.Selector, values ...string) (t event.Targets) {
	t.AddQueries(k, by, values...)
	return t
}
