// Package awsid checks the form of AWS identifiers. They arrive in events and
// files, and end up in filters, role ARNs and host names.
package awsid

import (
	"regexp"
	"strings"
)

// Account reports whether s is an account id.
func Account(s string) bool { return len(s) == 12 && strings.Trim(s, "0123456789") == "" }

// Instance reports whether s is an instance id.
func Instance(s string) bool { return resource("i-", s) }

// Volume reports whether s is a volume id.
func Volume(s string) bool { return resource("vol-", s) }

const hex = "0123456789abcdef"

func resource(prefix, s string) bool {
	digits, ok := strings.CutPrefix(s, prefix)
	return ok && (len(digits) == 8 || len(digits) == 17) && strings.Trim(digits, hex) == ""
}

// Fleet reports whether s is a fleet id.
func Fleet(s string) bool {
	uuid, ok := strings.CutPrefix(s, "fleet-")
	return ok && len(uuid) >= 8 && len(uuid) <= 36 && strings.Trim(uuid, hex+"-") == ""
}

// Counted repeats would take these half a millisecond of each cold start to compile.
var (
	region   = regexp.MustCompile(`^[a-z]+(-[a-z]+)+-[0-9]+$`)
	roleName = regexp.MustCompile(`^([\w+=,.@-]+/)*[\w+=,.@-]+$`)
)

// Region reports whether s has the form of a region.
func Region(s string) bool { return len(s) <= 32 && region.MatchString(s) }

// RoleName reports whether s is the name of a role, with or without its path.
func RoleName(s string) bool { return roleName.MatchString(s) }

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
