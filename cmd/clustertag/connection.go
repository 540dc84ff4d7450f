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
	accounts accounts
	sdk      aws.Config  // for the credentials' own account
	region   string      // the default one; may be empty
	saved    savedPlaces // nil without --state
}

// accounts is *cloud.Accounts, or savedPlaces.
type accounts interface {
	tagger.Accounts
	Self(ctx context.Context, region string) (string, error)
	Config(ctx context.Context, account, region string) (aws.Config, error)
}

// connect checks the configuration and flags before any call is made. inputs are
// the files that the command will read.
func (a *app) connect(ctx context.Context, inputs ...string) (*connection, error) {
	return a.connectThrough(ctx, func(sdk aws.Config) aws.Config { return sdk }, inputs)
}

// connectThrough is connect, and passes each of the SDK's configurations through wrap.
func (a *app) connectThrough(ctx context.Context, wrap func(aws.Config) aws.Config, inputs []string) (*connection, error) {
	cfg, err := a.loadConfig()
	if err != nil {
		return nil, err
	}
	if err := a.checkRegionFlag(); err != nil {
		return nil, err
	}
	conn := &connection{tagger: &tagger.Tagger{Config: cfg, Apply: a.yes, Exhaustive: a.exhaustive}}
	if len(a.states) > 0 {
		err = a.useState(ctx, conn, wrap, inputs)
	} else {
		err = a.useAWS(ctx, conn, wrap)
	}
	if err != nil {
		return nil, err
	}
	return conn, a.openJournal(conn, inputs)
}

func (a *app) useAWS(ctx context.Context, conn *connection, wrap func(aws.Config) aws.Config) error {
	if a.stateOut != "" || len(a.denied) > 0 {
		return errors.New("--state-out and --deny need --state; without it, this would run against AWS")
	}
	sdk, err := a.loadSDK(ctx, a.region, a.profile)
	if err != nil {
		return err
	}
	conn.sdk, conn.region = wrap(sdk), sdk.Region
	conn.accounts = cloud.NewAccounts(conn.sdk, conn.tagger.Config.RoleName)
	conn.tagger.Accounts = openFunc(func(ctx context.Context, account, region string) (*cloud.Region, error) {
		opened, err := conn.accounts.Open(ctx, account, region)
		if err == nil && conn.tagger.Writes() {
			a.notice("writing to the AWS account " + account + " in " + region)
		}
		return opened, err
	})
	return nil
}

func (a *app) useState(ctx context.Context, conn *connection, wrap func(aws.Config) aws.Config, inputs []string) error {
	loaded, err := a.loadState(ctx, inputs)
	if err != nil {
		return err
	}
	for _, account := range loaded {
		at := account.Home()
		at.Account = cmp.Or(at.Account, state.UnnamedAccount)
		at.Region = cmp.Or(at.Region, a.region, os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"), "us-east-1")
		conn.saved = append(conn.saved, savedPlace{at, account, wrap(account.Config())})
	}
	conn.accounts, conn.tagger.Accounts = conn.saved, conn.saved
	conn.sdk, conn.region = conn.saved[0].sdk, a.region
	if len(conn.saved) == 1 {
		conn.region = cmp.Or(a.region, conn.saved[0].Region)
	}
	return nil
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
	case len(conn.saved) > 1:
		return conn.saved.only(at.Account, at.Region)
	case at.Region == "":
		err = errNoRegion
	case !resource.IsRegion(at.Region):
		err = fmt.Errorf("%q is not a region", at.Region)
	case account != "" && !resource.IsAccount(account):
		err = fmt.Errorf("%q is not an account id of 12 digits", account)
	case account == "":
		at.Account, err = conn.accounts.Self(ctx, at.Region)
	}
	return at, err
}

// openFunc is a function that serves as a tagger's Accounts.
type openFunc func(ctx context.Context, account, region string) (*cloud.Region, error)

func (f openFunc) Open(ctx context.Context, account, region string) (*cloud.Region, error) {
	return f(ctx, account, region)
}
