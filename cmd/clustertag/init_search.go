package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/clustertag/clustertag/pkg/deploy"
)

// stackSearch finds what init starts from. init states every parameter, so a deployed
// stack that it has not read would lose its own, such as Clusters and ExcludeAccounts.
type stackSearch struct {
	*app
	saved  deployments // in samconfig.toml
	before deployments // what the result is compared with
	start  deployments

	hubIsRead bool
}

func (s *stackSearch) run(ctx context.Context, flags initFlags, given deploy.Values) error {
	if flags.fromStack != "" {
		if err := s.readNamed(ctx, flags.fromStack); err != nil {
			return err
		}
	} else {
		s.start.moveHub(cmp.Or(flags.stackName, s.saved.hub.Stack, defaultStack), s.region, s.profile)
	}
	if flags.newStack {
		return nil
	}
	hubIsSaved := s.initWroteTheFile() && s.start.hub.IsAt(s.saved.hub)
	if flags.fromStack == "" && !hubIsSaved {
		if err := s.lookForHub(ctx); err != nil {
			return err
		}
	}
	if s.needsMembers(given) {
		return s.lookForMembers(ctx)
	}
	return nil
}

func (s *stackSearch) initWroteTheFile() bool { return s.saved.hub.Parameters.StatesConfiguration() }

// needsMembers reports whether the members' stack must be looked for.
func (s *stackSearch) needsMembers(given deploy.Values) bool {
	values := s.start.values()
	maps.Copy(values, given)
	switch {
	case values["OrganizationId"] == "":
		return false
	case s.start.members.IsAt(s.before.members) && s.initWroteTheFile() && s.before.members.Parameters["OrganizationalUnitIds"] != "":
		return false // samconfig.toml has it, or --from-stack has read it
	}
	// Without units it cannot be deployed, so a hub that has no members' stack does not ask again in every run.
	return s.hubIsRead || values["OrganizationalUnitIds"] != ""
}

// readNamed starts from the stack of --from-stack, which must exist.
func (s *stackSearch) readNamed(ctx context.Context, name string) error {
	at := s.saved.hub
	if name == s.saved.members.Stack {
		at = s.saved.members
	}
	found, outputs, err := s.readStack(ctx, deploy.Deployment{Stack: name, Region: cmp.Or(s.region, at.Region), Profile: cmp.Or(s.profile, at.Profile)})
	switch {
	case err != nil:
		return err
	case !isMembersStack(found):
		s.takeHub(found, outputs)
	case !s.initWroteTheFile() || s.saved.hub.Parameters["OrganizationId"] == "":
		return errors.New(name + " is the members' stack; first run init with the hub's stack as --from-stack")
	default:
		s.before.members, s.start.members = found, found
	}
	return nil
}

func (s *stackSearch) lookForHub(ctx context.Context) error {
	found, outputs, err := s.readStack(ctx, s.start.hub)
	switch {
	case errors.Is(err, deploy.ErrNoStack):
		s.notice(fmt.Sprintf("there is no stack %s in %s, so this is a new one", found.Stack, found.Region))
		s.start.moveHub(found.Stack, found.Region, found.Profile)
		return nil
	case errors.Is(err, errForeignStack):
		return fmt.Errorf("%w; give another --stack-name", err)
	case err != nil:
		return fmt.Errorf("%w; init must read the stack to keep its parameters, so mend that or, if there is no stack %s yet, give --new-stack", err, found.Stack)
	case isMembersStack(found):
		return errors.New(found.Stack + " is the members' stack; give the hub's as --stack-name")
	}
	s.notice(fmt.Sprintf("starting from the deployed stack %s in %s", found.Stack, found.Region))
	s.takeHub(found, outputs)
	s.start.hub.Parameters = s.withOwnOverrides(found, s.saved.hub)
	return nil
}

func (s *stackSearch) lookForMembers(ctx context.Context) error {
	found, _, err := s.readStack(ctx, s.start.members)
	switch {
	case errors.Is(err, deploy.ErrNoStack):
		s.notice(fmt.Sprintf("there is no stack %s in %s; if the members' stack has another name or is elsewhere, give it to --from-stack, with its --profile and --region", found.Stack, found.Region))
		s.start.members.Region = found.Region
		return nil
	case err != nil:
		flags := "--new-stack"
		if s.hubIsRead { // --new-stack alone would lose the hub's parameters
			flags = "--from-stack " + s.start.hub.Stack + " --new-stack"
		}
		return fmt.Errorf("%w; init must read the members' stack to keep its parameters, so mend that or, if %s is not that stack or does not exist, give %s", err, found.Stack, flags)
	case !isMembersStack(found):
		return errors.New("the stack " + found.Stack + " is a hub, but the members' stack would get that name; give the hub another --stack-name")
	}
	s.notice(fmt.Sprintf("starting from the deployed stack %s in %s", found.Stack, found.Region))
	s.before.members, s.start.members = found, found
	s.start.members.Parameters = s.withOwnOverrides(found, s.saved.members)
	return nil
}

func (s *stackSearch) takeHub(found deploy.Deployment, outputs deploy.Values) {
	s.start.moveHub(found.Stack, found.Region, found.Profile)
	s.before.hub, s.start.hub, s.hubIsRead = found, found, true
	if outputs["HubBusArn"] != "" { // with these, the members' stack may be in another account
		s.start.setHubARNs(outputs["HubBusArn"], outputs["HubRoleArn"])
	}
}

// withOwnOverrides returns a stack's parameters. Those in a samconfig.toml that the user wrote override them, as they do for SAM.
func (s *stackSearch) withOwnOverrides(found, saved deploy.Deployment) deploy.Values {
	values := maps.Clone(found.Parameters)
	if !s.initWroteTheFile() {
		maps.Copy(values, saved.Parameters)
	}
	return values
}

func isMembersStack(d deploy.Deployment) bool {
	_, is := d.Parameters["OrganizationalUnitIds"]
	return is
}

var errForeignStack = errors.New("is not the hub's or the members' stack of this or an earlier release")

// readStack returns the stack that is deployed at a place, and its outputs. Even with an error, it returns the place where it looked.
func (a *app) readStack(ctx context.Context, at deploy.Deployment) (deploy.Deployment, deploy.Values, error) {
	sdk, err := a.loadSDK(ctx, at.Region, at.Profile)
	if err != nil {
		return at, nil, err
	} else if sdk.Region == "" {
		return at, nil, errNoRegion
	}
	at.Region = sdk.Region
	stack, err := deploy.ReadStack(ctx, sdk, at.Stack)
	if err != nil {
		return at, nil, err
	}
	if err := deploy.CheckStoredNames(stack.Parameters); err != nil || len(stack.Parameters) == 0 {
		return at, nil, fmt.Errorf("the stack %s %w: %w", at.Stack, errForeignStack, cmp.Or(err, errors.New("it has no parameters")))
	}
	at.Stack, at.Parameters = stack.Name, stack.Parameters
	return at, stack.Outputs, nil
}
