package resource

import (
	"cmp"
	"regexp"
	"strings"
)

// Place is one region of one account. Both names come from events and files, and are put into
// role ARNs and host names, so check their form first.
type Place struct{ Account, Region string }

// Compare orders places by account, and then by region.
func (p Place) Compare(other Place) int {
	return cmp.Or(cmp.Compare(p.Account, other.Account), cmp.Compare(p.Region, other.Region))
}

// Saved is what a state file tells of its place, besides the answers to calls. A file answers with an empty list for a
// section that it lacks, and for these three sections that proves nothing. The zero value is right for AWS itself.
type Saved struct {
	LacksInstances, LacksTargets, LacksClusterList bool

	Clusters []string // the EKS clusters that the file has
}

// IsAccount reports whether s is an account id.
func IsAccount(s string) bool { return len(s) == 12 && strings.Trim(s, "0123456789") == "" }

// Lengths are checked outside the patterns, because {m,n} slows each cold start.
var (
	regionName = regexp.MustCompile(`^[a-z]+(-[a-z]+)+-[0-9]+$`)
	roleName   = regexp.MustCompile(`^([\w+=,.@-]+/)*[\w+=,.@-]+$`)
)

// IsRegion reports whether s has the form of a region.
func IsRegion(s string) bool { return len(s) <= 32 && regionName.MatchString(s) }

// RegionOf returns the region of a zone, such as us-east-1a or us-east-1-bos-1a, or "".
func RegionOf(zone string) string {
	beforeNumber := strings.IndexAny(zone, "0123456789")
	if beforeNumber < 0 {
		return ""
	}
	afterNumber := strings.TrimLeft(zone[beforeNumber:], "0123456789")
	if name := strings.TrimSuffix(zone, afterNumber); IsRegion(name) {
		return name
	}
	return ""
}

// IsRoleName reports whether s is the name of a role, with or without its path.
func IsRoleName(s string) bool { return roleName.MatchString(s) }

// Partition returns the ARN partition that a region belongs to.
func Partition(region string) string {
	for prefix, partition := range map[string]string{
		"cn-": "aws-cn", "us-gov-": "aws-us-gov", "eusc-": "aws-eusc", "us-iso-": "aws-iso",
		"us-isob-": "aws-iso-b", "eu-isoe-": "aws-iso-e", "us-isof-": "aws-iso-f",
	} {
		if strings.HasPrefix(region, prefix) {
			return partition
		}
	}
	return "aws"
}
