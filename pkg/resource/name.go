package resource

import (
	"cmp"
	"fmt"
	"net/netip"
	"strings"
)

// This file reads the names that people have for a resource: ids, ARNs, and a node's names in Kubernetes.

const hexDigits = "0123456789abcdef"

// IsEC2ID reports whether s has the form of an EC2 id, of whatever kind.
func IsEC2ID(s string) bool {
	digits := s[strings.LastIndexByte(s, '-')+1:]
	return digits != s && (len(digits) == 8 || len(digits) == 17) && strings.Trim(digits, hexDigits) == ""
}

func isFleetID(s string) bool {
	uuid, ok := strings.CutPrefix(s, "fleet-")
	return ok && len(uuid) >= 8 && len(uuid) <= 36 && strings.Trim(uuid, hexDigits+"-") == ""
}

func ec2ID(prefix string) func(string) bool {
	return func(s string) bool { return IsEC2ID(s) && s[:strings.LastIndexByte(s, '-')] == prefix }
}

// ARNPattern returns a pattern of the kind's ARNs in one account and region.
func (s *Spec) ARNPattern(partition, region, account string) string {
	if s.ARNLacksAccount {
		account = ""
	}
	return strings.Join([]string{"arn", partition, s.Service, region, account, s.ARN}, ":")
}

// ParseName reads an id, an ARN or a node's provider id. Any other text is taken for the name of a group, which can be
// called anything. It may also be the name of a classic load balancer. Only an ARN gives an account, and only an ARN or a
// provider id gives a region.
func ParseName(name string) (Ref, Place, error) {
	if strings.HasPrefix(name, providerPrefix) {
		return parseProviderID(name)
	}
	if parts := strings.SplitN(name, ":", 6); len(parts) == 6 && parts[0] == "arn" {
		service, at, rest := parts[2], Place{Region: parts[3], Account: parts[4]}, parts[5]
		_, id, _ := strings.Cut(rest, "/")
		for _, s := range Tagged {
			isOfKind := service == s.Service && Match(s.ARN, rest)
			if isOfKind && s.ValidID(id) {
				return Ref{s.Kind, id}, at, nil
			} else if isOfKind && s.ValidID(name) {
				return Ref{s.Kind, name}, at, nil
			}
		}
		return Ref{}, Place{}, Unsupported(name)
	}
	for _, s := range Tagged {
		if s.Kind != Group && s.Kind != LoadBalancer && s.ValidID(name) {
			return Ref{s.Kind, name}, Place{}, nil
		}
	}
	return Ref{Group, name}, Place{}, nil
}

// Unsupported returns the error for a resource of a kind that is not in the table.
func Unsupported(name string) error {
	var kinds []string
	for _, s := range Tagged {
		kinds = append(kinds, string(s.Kind))
	}
	return fmt.Errorf("%.200q is a kind of resource that is not supported; the kinds are %s", name, strings.Join(kinds, ", "))
}

const providerPrefix = "aws://"

// parseProviderID reads a node's spec.providerID, such as aws:///us-east-1a/i-0123456789abcdef0.
func parseProviderID(name string) (Ref, Place, error) {
	parts := strings.Split(strings.TrimPrefix(name, providerPrefix), "/")
	id := parts[len(parts)-1]
	if !Instance.Spec().ValidID(id) {
		return Ref{}, Place{}, fmt.Errorf("%.200q is not the provider id of an EC2 instance", name)
	}
	var at Place
	for _, zone := range parts[:len(parts)-1] {
		at.Region = cmp.Or(at.Region, RegionOf(zone))
	}
	return Ref{Instance, id}, at, nil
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
	if region, ok := strings.CutSuffix(domain, ".compute.internal"); ok && IsRegion(region) {
		name.Region = region
	} else if domain == "ec2.internal" {
		name.Region = "us-east-1"
	}
	if Instance.Spec().ValidID(host) {
		name.InstanceID = host
		return name, true
	}
	address, hasPrefix := strings.CutPrefix(host, "ip-")
	_, err := netip.ParseAddr(strings.ReplaceAll(address, "-", "."))
	return name, hasPrefix && err == nil
}
