package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdkconfig "github.com/aws/aws-sdk-go-v2/config"

	"github.com/clustertag/clustertag/pkg/cloud"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/state"
	"github.com/clustertag/clustertag/pkg/tagger"
)

// connection is what a command works on: AWS, or the embedded account.
type connection struct {
	tagger   *tagger.Tagger
	embedded *state.Account  // nil for AWS; of several, the first
	saved    savedPlaces     // nil unless --state has several accounts or regions
	aws      *cloud.Accounts // nil for the embedded account
	sdk      aws.Config
	region   string // the default one; may be empty
}

// connect checks the configuration and flags before any call is made. inputs are
// the files that the command will read.
func (a *app) connect(ctx context.Context, inputs ...string) (*connection, error) {
	cfg, err := a.loadConfig()
	if err != nil {
		return nil, err
	}
	if err := a.checkRegionFlag(); err != nil {
		return nil, err
	}
	conn := &connection{tagger: &tagger.Tagger{Config: cfg, Apply: a.yes, Exhaustive: a.exhaustive}}
	if len(a.states) > 0 {
		accounts, err := a.loadState(ctx, inputs)
		if err != nil {
			return nil, err
		}
		conn.useSaved(accounts, a.region)
		return conn, a.openJournal(conn, inputs)
	}
	if a.stateOut != "" || len(a.denied) > 0 {
		return nil, errors.New("--state-out and --deny need --state; without it, this would run against AWS")
	}
	conn.sdk, err = a.loadSDK(ctx, a.region, a.profile)
	if err != nil {
		return nil, err
	}
	conn.aws, conn.region = cloud.NewAccounts(conn.sdk, cfg.RoleName), conn.sdk.Region
	conn.tagger.Accounts = conn.aws
	if conn.tagger.Writes() {
		conn.tagger.Accounts = &announcingAccounts{Accounts: conn.aws, app: a}
	}
	return conn, a.openJournal(conn, inputs)
}

// useSaved has the connection work on the accounts of --state. region is the value of --region.
func (conn *connection) useSaved(accounts []*state.Account, region string) {
	fallback := cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"), "us-east-1")
	conn.embedded = accounts[0]
	if len(accounts) > 1 {
		conn.saved = newSavedPlaces(accounts, cmp.Or(region, fallback))
		conn.tagger.Accounts, conn.region = conn.saved, region
		return
	}
	_, home := conn.embedded.Home()
	conn.tagger.Accounts, conn.region = conn.embedded, cmp.Or(region, home, fallback)
}

var errNoRegion = errors.New("no region: give --region, or set AWS_REGION")

func (o *options) checkRegionFlag() error {
	if o.region != "" && !resource.IsRegion(o.region) {
		return fmt.Errorf("--region: %q is not a region", o.region)
	}
	return nil
}

// loadSDK loads the SDK's configuration. An empty region or profile means the default one.
func (o *options) loadSDK(ctx context.Context, region, profile string) (aws.Config, error) {
	sdk, err := cloud.LoadConfig(ctx, sdkconfig.WithSharedConfigProfile(profile), sdkconfig.WithRegion(region), sdkconfig.WithBaseEndpoint(o.endpointURL))
	if err != nil {
		return sdk, fmt.Errorf("cannot load the AWS configuration: %w", err)
	}
	return sdk, nil
}

// homeSDK returns the SDK's configuration for the credentials' own account and the default region.
func (conn *connection) homeSDK() aws.Config {
	sdk := conn.sdk.Copy()
	sdk.Region = conn.region
	return sdk
}

// place fills in what is missing of an account and region with the defaults.
func (conn *connection) place(ctx context.Context, account, region string) (resource.Place, error) {
	at := resource.Place{Account: account, Region: cmp.Or(region, conn.region)}
	var err error
	switch {
	case conn.saved != nil:
		return conn.saved.only(at.Account, at.Region)
	case at.Region == "":
		err = errNoRegion
	case !resource.IsRegion(at.Region):
		err = fmt.Errorf("%q is not a region", at.Region)
	case account != "" && !resource.IsAccount(account):
		err = fmt.Errorf("%q is not an account id of 12 digits", account)
	case account != "":
	case conn.embedded != nil:
		home, _ := conn.embedded.Home()
		at.Account = cmp.Or(home, "000000000000")
	default:
		at.Account, err = conn.aws.Self(ctx, at.Region)
	}
	return at, err
}

// announcingAccounts names each account and region before anything is written there.
type announcingAccounts struct {
	tagger.Accounts
	app *app
}

func (n *announcingAccounts) Open(ctx context.Context, account, region string) (*cloud.Region, error) {
	opened, err := n.Accounts.Open(ctx, account, region)
	if err == nil {
		n.app.notice("writing to the AWS account " + account + " in " + region)
	}
	return opened, err
}
