package main

import (
	"cmp"
	"maps"

	"github.com/clustertag/clustertag/pkg/deploy"
)

// deployments are the two stacks that samconfig.toml describes.
type deployments struct{ hub, members deploy.Deployment }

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
