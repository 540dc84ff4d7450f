package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdkconfig "github.com/aws/aws-sdk-go-v2/config"

	"github.com/clustertag/clustertag/pkg/cloud"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/tagger"
)

// connection is what a command works on: AWS, or the embedded account.
type connection struct {
	tagger   *tagger.Tagger
	accounts accounts
	sdk      aws.Config  // for the credentials' own account
	region   string      // the default one; may be empty
	saved    savedPlaces // nil without --state

	notice   func(string)
	unlisted map[string]*resource.Problem // the accounts whose regions --all-regions could not list
}

// accounts is *cloud.Accounts, or savedPlaces.
type accounts interface {
	tagger.Accounts
	Self(ctx context.Context, region string) (string, error)
	Config(ctx context.Context, account, region string) (aws.Config, error)
}

// connect checks the configuration and flags before any call is made. paths are
// the files and folders that the command will read.
func (a *app) connect(ctx context.Context, paths ...string) (*connection, error) {
	cfg, err := a.loadConfig()
	if err != nil {
		return nil, err
	}
	if err := a.checkRegionFlag(); err != nil {
		return nil, err
	}
	conn := &connection{notice: a.notice}
	conn.tagger = &tagger.Tagger{Config: cfg, Accounts: conn, Apply: a.yes, Exhaustive: a.exhaustive}
	if err := a.checkOutputs(a.inputsOf(&cfg, paths), conn.tagger.Writes()); err != nil {
		return nil, err
	}
	if len(a.states) > 0 {
		err = a.useState(ctx, conn, paths)
	} else {
		err = a.useAWS(ctx, conn)
	}
	if err != nil {
		return nil, err
	}
	return conn, a.openJournal(conn)
}

func (a *app) useAWS(ctx context.Context, conn *connection) error {
	if a.stateOut != "" || len(a.denied) > 0 {
		return errors.New("--state-out and --deny need --state; without it, this would run against AWS")
	}
	sdk, err := a.loadSDK(ctx, a.region, a.profile)
	if err != nil {
		return err
	}
	conn.sdk, conn.region = a.recorded(sdk), sdk.Region
	conn.accounts = cloud.NewAccounts(conn.sdk, conn.tagger.Config.RoleName)
	return nil
}

// recorded returns a configuration whose calls the run's recorder sees, if the run has one.
func (a *app) recorded(sdk aws.Config) aws.Config {
	if a.recorder == nil {
		return sdk
	}
	return a.recorder.Watch(sdk)
}

// Open opens a region for the tagger. It gives notice if the run will write to AWS there, or will pass over the region.
func (conn *connection) Open(ctx context.Context, account, region string) (*cloud.Region, error) {
	if problem := conn.unlisted[account]; problem != nil {
		return nil, problem
	}
	opened, err := conn.accounts.Open(ctx, account, region)
	switch {
	case isDisabled(err):
		conn.notice("passing over " + region + ", which the account " + account + " has not enabled")
	case err == nil && conn.saved == nil && conn.tagger.Writes():
		conn.notice("writing to the AWS account " + account + " in " + region)
	}
	return opened, err
}

func isDisabled(err error) bool {
	problem, _ := errors.AsType[*resource.Problem](err)
	return problem.Has(resource.RegionDisabled)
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
