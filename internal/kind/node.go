package kind

import (
	"cmp"
	"fmt"
	"net/netip"
	"strings"

	"github.com/clustertag/clustertag/internal/awsid"
)

// This file reads the names that Kubernetes has for a node.

const providerPrefix = "aws://"

// parseProviderID reads a node's spec.providerID, such as aws:///us-east-1a/i-0123456789abcdef0.
func parseProviderID(text string) (Ref, error) {
	parts := strings.Split(strings.TrimPrefix(text, providerPrefix), "/")
	id := parts[len(parts)-1]
	if !Instance.ValidID(id) {
		return Ref{}, fmt.Errorf("%.200q is not the provider id of an EC2 instance", text)
	}
	ref := Ref{Kind: Instance, ID: id}
	for _, zone := range parts[:len(parts)-1] {
		ref.Region = cmp.Or(ref.Region, awsid.RegionOf(zone))
	}
	return ref, nil
}

// NodeName is a node's name, which is its private DNS name.
type NodeName struct {
	Host       string // the part before the first dot
	InstanceID string // if the name is made of it
	Region     string // if the name says
}

// ParseNodeName reads a name such as ip-10-0-1-23.ec2.internal, or i-0123456789abcdef0.eu-west-1.compute.internal.
// A VPC may have a domain of its own.
func ParseNodeName(text string) (NodeName, bool) {
	host, domain, _ := strings.Cut(text, ".")
	name := NodeName{Host: host}
	if region, ok := strings.CutSuffix(domain, ".compute.internal"); ok && awsid.Region(region) {
		name.Region = region
	} else if domain == "ec2.internal" {
		name.Region = "us-east-1"
	}
	if Instance.ValidID(host) {
		name.InstanceID = host
		return name, true
	}
	address, hasPrefix := strings.CutPrefix(host, "ip-")
	_, err := netip.ParseAddr(strings.ReplaceAll(address, "-", "."))
	return name, hasPrefix && err == nil
}
