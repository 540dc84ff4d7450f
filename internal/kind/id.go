package kind

import (
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/clustertag/clustertag/internal/glob"
)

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
func (k *Kind) ARNPattern(partition, region, account string) string {
	if k.ARNLacksAccount {
		account = ""
	}
	return arn.ARN{Partition: partition, Service: k.Service, Region: region, AccountID: account, Resource: k.ARN}.String()
}

// Ref names a resource. Account is known only from an ARN, and Region also from a provider id.
type Ref struct {
	Kind                *Kind
	ID, Account, Region string
}

// Parse reads an id, an ARN or a node's provider id. Any other text is taken for the name of a group, which can be
// called anything. It may also be the name of a classic load balancer.
func Parse(text string) (Ref, error) {
	if strings.HasPrefix(text, providerPrefix) {
		return parseProviderID(text)
	}
	a, err := arn.Parse(text)
	isARN := err == nil
	_, idInARN, _ := strings.Cut(a.Resource, "/")
	for _, k := range All {
		isOfKind := isARN && a.Service == k.Service && glob.Match(k.ARN, a.Resource)
		switch {
		case isOfKind && k.ValidID(idInARN):
			return Ref{k, idInARN, a.AccountID, a.Region}, nil
		case isOfKind && k.ValidID(text):
			return Ref{k, text, a.AccountID, a.Region}, nil
		case k != Group && k != LoadBalancer && k.ValidID(text):
			return Ref{Kind: k, ID: text}, nil
		}
	}
	if isARN {
		return Ref{}, Unsupported(text)
	}
	return Ref{Kind: Group, ID: text}, nil
}

// Unsupported returns the error for a resource of a kind that is not in the table.
func Unsupported(resource string) error {
	var names []string
	for _, k := range All {
		names = append(names, k.Name)
	}
	return fmt.Errorf("%.200q is a kind of resource that is not supported; the kinds are %s", resource, strings.Join(names, ", "))
}
