package resource

import (
	"strings"
	"testing"
)

// located is a resource with its place.
type located struct {
	Kind                Kind
	ID, Account, Region string
}

func locate(name string) (located, error) {
	ref, at, err := ParseName(name)
	return located{ref.Kind, ref.ID, at.Account, at.Region}, err
}

func TestParseFindsTheKindOfAnIDOrARN(t *testing.T) {
	const account, region = "111122223333", "eu-west-1"
	for text, want := range map[string]located{
		"i-0a1b2c3d":            {Kind: Instance, ID: "i-0a1b2c3d"},
		"vol-0a1b2c3d4e5f60001": {Kind: Volume, ID: "vol-0a1b2c3d4e5f60001"},
		"fleet-7c1d2e3f-4a5b":   {Kind: Fleet, ID: "fleet-7c1d2e3f-4a5b"},
		"nodes.example.com":     {Kind: Group, ID: "nodes.example.com"},
		"api-i-0a1b2c3d":        {Kind: Group, ID: "api-i-0a1b2c3d"},
		"i-0a1b2c3d4":           {Kind: Group, ID: "i-0a1b2c3d4"},

		"arn:aws:ec2:eu-west-1:111122223333:volume/vol-0a1b2c3d":                                    {Volume, "vol-0a1b2c3d", account, region},
		"arn:aws-cn:autoscaling:eu-west-1:111122223333:autoScalingGroup:1:autoScalingGroupName/a/b": {Group, "a/b", account, region},
	} {
		if got, err := locate(text); err != nil || got != want {
			t.Errorf("%s: got %+v and %v, want %+v", text, got, err, want)
		}
	}
}

func TestParseRefusesTheARNOfAnotherKind(t *testing.T) {
	for _, arn := range []string{
		"arn:aws:s3:::bucket", "arn:aws:ec2:eu-west-1:111122223333:subnet/subnet-0a1b2c3d", "arn:aws:ssm:eu-west-1:111122223333:instance/i-0a1b2c3d",
	} {
		if _, err := locate(arn); err == nil || !strings.Contains(err.Error(), "not supported; the kinds are instance, volume") {
			t.Errorf("%s: got %v", arn, err)
		}
	}
}

func TestTheNamesOfANode(t *testing.T) {
	const id = "i-0123456789abcdef0"
	for text, region := range map[string]string{"aws:///eu-west-1a/" + id: "eu-west-1", "aws:///us-east-1-bos-1a/" + id: "us-east-1", "aws:////" + id: ""} {
		if ref, err := locate(text); err != nil || ref != (located{Kind: Instance, ID: id, Region: region}) {
			t.Errorf("%s: got %+v, %v", text, ref, err)
		}
	}
	for text, want := range map[string]NodeName{
		"ip-10-0-1-23.ec2.internal": {Host: "ip-10-0-1-23", Region: "us-east-1"}, "ip-10-0-1-23.corp.example": {Host: "ip-10-0-1-23"},
		id + ".eu-west-1.compute.internal": {id, id, "eu-west-1"}, "ip-workers": {}, "nodes.prod.example.com": {},
	} {
		if got, ok := ParseNodeName(text); ok != (want.Host != "") || ok && got != want {
			t.Errorf("%s: got %+v, %t", text, got, ok)
		}
	}
}
