package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/clustertag/clustertag/pkg/deploy"
)

// deployments are the two stacks that samconfig.toml describes.
type deployments struct{ hub, members deploy.Deployment }

// startFromStack replaces one of the saved deployments with what is deployed. It returns what to
// compare the result with, and what to start from.
func (a *app) startFromStack(ctx context.Context, name string, saved deployments) (before, start deployments, err error) {
	place := saved.hub
	if name == saved.members.Stack {
		place = saved.members
	}
	found, outputs, err := a.readStack(ctx, name, cmp.Or(a.region, place.Region), cmp.Or(a.profile, place.Profile))
	if err != nil {
		return saved, saved, err
	}
	before, start = saved, saved
	if _, isMembers := found.Parameters["OrganizationalUnitIds"]; isMembers {
		if saved.hub.Parameters["OrganizationId"] == "" {
			err = errors.New(name + " is the members' stack; first run init with the hub's stack as --from-stack")
		}
		before.members, start.members = found, found
		return before, start, err
	}
	start.moveHub(found.Stack, found.Region, found.Profile)
	before.hub, start.hub = found, found
	if outputs["HubBusArn"] != "" { // with these, the members' stack may be in another account
		start.setHubARNs(outputs["HubBusArn"], outputs["HubRoleArn"])
	}
	return before, start, nil
}

func (a *app) readStack(ctx context.Context, name, region, profile string) (d deploy.Deployment, outputs deploy.Values, err error) {
	sdk, err := a.loadSDK(ctx, region, profile)
	if err != nil {
		return d, nil, err
	} else if sdk.Region == "" {
		return d, nil, errNoRegion
	}
	stack, err := deploy.ReadStack(ctx, sdk, name)
	if err != nil {
		return d, nil, err
	}
	if err := deploy.CheckStoredNames(stack.Parameters); err != nil || len(stack.Parameters) == 0 {
		return d, nil, fmt.Errorf("the stack %s is not the hub's or the members' stack of this or an earlier release: %w", name, cmp.Or(err, errors.New("it has no parameters")))
	}
	return deploy.Deployment{Stack: stack.Name, Region: sdk.Region, Profile: profile, Parameters: stack.Parameters}, stack.Outputs, nil
}

func (d *deployments) setHubARNs(bus, role string) {
	d.members.Parameters = maps.Clone(d.members.Parameters)
	d.members.Parameters["HubBusArn"], d.members.Parameters["HubRoleArn"] = bus, role
}

// moveHub names the hub's stack and, unless they are empty, its region and profile. The members'
// stack follows where it was the hub's equal.
func (d *deployments) moveHub(stack, region, profile string) {
	old, isNew := d.hub, d.members.Stack == ""
	d.hub.Stack, d.hub.Region, d.hub.Profile = stack, cmp.Or(region, old.Region), cmp.Or(profile, old.Profile)
	if !isNew && (stack != old.Stack || old.Region != "" && d.hub.Region != old.Region) {
		d.setHubARNs("", "") // they were the old hub's
	}
	if isNew || d.members.Stack == old.Stack+"-members" {
		d.members.Stack = stack + "-members"
	}
	if isNew || d.members.Region == old.Region {
		d.members.Region = d.hub.Region
	}
	if isNew || d.members.Profile == old.Profile {
		d.members.Profile = d.hub.Profile
	}
}

// values returns the parameters of both stacks. If both stacks have a parameter, the hub's value is used.
func (d deployments) values() deploy.Values {
	values := deploy.Values{}
	maps.Copy(values, d.members.Parameters)
	maps.Copy(values, d.hub.Parameters)
	return values
}

// state gives the deployments their parameters, and puts them in the file.
func (d *deployments) state(file *deploy.SAMConfig, values deploy.Values) error {
	d.hub.Parameters = deploy.Hub().State(values)
	err := file.Set(deploy.HubEnv, d.hub)
	if err == nil && (values["OrganizationId"] != "" || len(d.members.Parameters) > 0) {
		values["HubStackName"] = d.hub.Stack
		d.members.Parameters = deploy.Members().State(values)
		err = file.Set(deploy.MembersEnv, d.members)
	}
	return err
}
