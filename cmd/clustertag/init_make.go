package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/clustertag/clustertag/pkg/deploy"
)

// initForMake is init as "make deploy" and "make deploy-members" run it. It writes the parameters of one stack, and starts from
// that stack if it exists. A new stack is live unless DryRun is given.
func (a *app) initForMake(ctx context.Context, flags initFlags, choice deploy.Choice, file *deploy.SAMConfig) error {
	env, template := deploy.HubEnv, deploy.Hub()
	if flags.makeTarget == "deploy-members" {
		env, template = deploy.MembersEnv, deploy.Members()
	}
	saved, err := file.Get(deploy.HubEnv)
	if err != nil {
		return err
	}
	region, profile := cmp.Or(a.region, saved.Region), cmp.Or(a.profile, saved.Profile)
	before, _, err := a.readStack(ctx, flags.stackName, region, profile)
	if err != nil && !errors.Is(err, deploy.ErrNoStack) {
		return err
	}
	choice.Only, choice.Earlier = template, a.keptByMake(before.Parameters, choice)
	values, config, err := choice.Values()
	if errors.Is(err, deploy.ErrFileUnknown) {
		return fmt.Errorf("%w; with make, that is CONFIG=FILE", err)
	} else if err != nil {
		return err
	}
	after := deploy.Deployment{Stack: cmp.Or(before.Stack, flags.stackName), Region: cmp.Or(before.Region, region), Profile: profile, Parameters: template.State(values)}
	if err := file.Set(env, after); err != nil {
		return err
	}
	lines := changes(template, before, after, config)
	if err := saveDeployment(file, after.Parameters, config); err != nil {
		return err
	}
	return a.printLines(lines)
}

// keptByMake returns a stack's parameters, without those that are worked out from the configuration file.
// make gives the file again at each deployment.
func (a *app) keptByMake(stack deploy.Values, choice deploy.Choice) deploy.Values {
	kept := deploy.Values{"DryRun": "false"}
	maps.Copy(kept, stack)
	showsAFile := false
	for _, name := range deploy.DerivedNames() {
		_, isGiven := choice.Given[name]
		if !isGiven && stack[name] != "" && !deploy.MeansTheSame(name, "", stack[name]) {
			showsAFile = true
		}
		delete(kept, name)
	}
	// The first release's stack and the members' stack do not say whether they were deployed with a file.
	bundled, says := stack["BundledConfig"]
	if choice.File != nil || bundled == "true" || !says && showsAFile {
		return kept
	}
	if _, isHub := stack["DryRun"]; isHub && !says {
		a.warn("this deployment has no configuration file, and the stack does not say whether it has one; if it does, stop now and give CONFIG=FILE")
	}
	kept["BundledConfig"] = "false"
	return kept
}
