package deploy

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/organizations"
	"github.com/aws/aws-sdk-go-v2/service/organizations/types"
)

// This file says what the hub's parameters mean for the scheduled sweep.

// Sweeps reports whether a stack with these parameters has a scheduled sweep.
func (v Values) Sweeps() bool {
	// The releases in which an empty schedule meant "never" are those without the parameter MemberRegions.
	_, emptyMeansDaily := v["MemberRegions"]
	if v["SweepSchedule"] == "" {
		return emptyMeansDaily
	}
	return v["SweepSchedule"] != "off"
}

// SweepRegions returns the regions that are swept, with commas between them. Empty means the stack's own.
func (v Values) SweepRegions() string { return cmp.Or(v["SweepRegions"], v["MemberRegions"]) }

// ListsAccounts reports whether the sweeper calls organizations:ListAccounts.
func (v Values) ListsAccounts() bool {
	return v.Sweeps() && v["OrganizationId"] != "" && v["SweepAccounts"] == ""
}

// memberRegions returns the value of that parameter. If the members' stack has not been read, as when
// it is in another account, the hub keeps the regions that it has.
func memberRegions(v Values) string {
	if v["OrganizationId"] == "" {
		return ""
	}
	return cmp.Or(strings.Join(items(v["Regions"]), ","), v["MemberRegions"])
}

// MayListAccounts asks whether the credentials may list their organization's accounts. With an error, that is not known.
func MayListAccounts(ctx context.Context, sdk aws.Config) (bool, error) {
	_, err := organizations.NewFromConfig(sdk).ListAccounts(ctx, &organizations.ListAccountsInput{MaxResults: aws.Int32(1)})
	_, isDenied := errors.AsType[*types.AccessDeniedException](err)
	_, hasNoOrganization := errors.AsType[*types.AWSOrganizationsNotInUseException](err)
	if isDenied || hasNoOrganization {
		return false, nil
	}
	return err == nil, err
}
