// Package awsid checks the form of AWS identifiers. They arrive in events and
// files, and end up in filters, role ARNs and host names.
package awsid

import (
	"regexp"
	"strings"
)

// Each of these reports whether its argument has the form that AWS gives it.
var (
	Account  = regexp.MustCompile(`^[0-9]{12}$`).MatchString
	Region   = regexp.MustCompile(`^[a-z]{2,4}(-[a-z]+){1,2}-[0-9]{1,2}$`).MatchString
	Instance = regexp.MustCompile(`^i-[0-9a-f]{8}([0-9a-f]{9})?$`).MatchString
	Volume   = regexp.MustCompile(`^vol-[0-9a-f]{8}([0-9a-f]{9})?$`).MatchString
	Fleet    = regexp.MustCompile(`^fleet-[0-9a-f][0-9a-f-]{7,35}$`).MatchString
	RoleName = regexp.MustCompile(`^([\w+=,.@-]+/)*[\w+=,.@-]{1,64}$`).MatchString
)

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
