package doctor

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/resource"
)

// Where the templates put the roles that write.
const (
	taggerRolePath    = "/clustertag/tagger/"
	defaultMemberRole = "clustertag-member"
)

// Roles checks that the deployed roles' inline policies allow the actions and
// keys of the configuration. With an empty name, it looks for the roles.
func Roles(ctx context.Context, sdk aws.Config, cfg *config.Config, at resource.Place, name string) (checks []Check) {
	client := iam.NewFromConfig(sdk)
	var names []string
	for p := iam.NewListRolesPaginator(client, &iam.ListRolesInput{PathPrefix: aws.String(taggerRolePath)}); name == "" && p.HasMorePages(); {
		page, err := p.NextPage(ctx)
		if err != nil {
			return []Check{failedRead("role", "iam:ListRoles", err)}
		}
		for _, role := range page.Roles {
			names = append(names, aws.ToString(role.RoleName))
		}
	}
	if len(names) == 0 {
		names = []string{path.Base(cmp.Or(name, cfg.RoleName, defaultMemberRole))}
	}
	for _, name := range names {
		statements, err := inlineStatements(ctx, client, name)
		if _, absent := errors.AsType[*types.NoSuchEntityException](err); absent {
			checks = append(checks, Check{"role", Failed, "the account has neither the function's role nor " + name,
				`deploy clustertag or its member stack in this account, or name the role with --function-role`})
		} else if err != nil {
			checks = append(checks, failedRead("role", "iam:ListRolePolicies and iam:GetRolePolicy", err))
		} else {
			checks = append(checks, checkRole(name, statements, cfg, at))
		}
	}
	return checks
}

func inlineStatements(ctx context.Context, client *iam.Client, role string) (statements []statement, err error) {
	for p := iam.NewListRolePoliciesPaginator(client, &iam.ListRolePoliciesInput{RoleName: &role}); p.HasMorePages(); {
		page, err := p.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, name := range page.PolicyNames {
			policy, err := client.GetRolePolicy(ctx, &iam.GetRolePolicyInput{RoleName: &role, PolicyName: &name})
			if err != nil {
				return nil, err
			}
			text, err := url.PathUnescape(aws.ToString(policy.PolicyDocument))
			var document struct{ Statement oneOrMany[statement] }
			err = cmp.Or(err, json.Unmarshal([]byte(text), &document))
			if err != nil {
				return nil, err
			}
			statements = append(statements, document.Statement...)
		}
	}
	return statements, nil
}

// checkRole checks a role's statements. As in IAM, a Deny beats every Allow.
func checkRole(name string, statements []statement, cfg *config.Config, at resource.Place) Check {
	actions := cfg.Actions()
	if name == path.Base(cmp.Or(cfg.RoleName, defaultMemberRole)) { // the hub reads accounts' tags with its own role
		actions = slices.DeleteFunc(actions, func(action string) bool { return action == listAccountTags })
	}
	denial := func(r request) extent { return widest(statements, func(s statement) extent { return s.denies(r) }) }
	lacks := failing(actions, cfg, at, func(r request) bool {
		return !slices.ContainsFunc(statements, func(s statement) bool { return s.allows(r) })
	})
	denied := failing(actions, cfg, at, func(r request) bool { return denial(r) == all })
	doubtful := failing(actions, cfg, at, func(r request) bool { return denial(r) == some })
	switch {
	case denied != "":
		return Check{"role", Failed, name + " has a Deny statement for " + denied, "remove or narrow that statement, or take what it denies out of the configuration"}
	case lacks != "":
		return Check{"role", Failed, name + " does not admit " + lacks,
			`deploy this configuration again, as with "clustertag init --config FILE" and "sam deploy"; in an organization, the members too`}
	case doubtful != "":
		return Check{"role", Unknown, name + " has a Deny statement that may apply to " + doubtful, "check that its resources and conditions leave out what should be tagged"}
	}
	return Check{Name: "role", Status: OK, Message: name + " admits the configuration's actions and keys"}
}

// neverWritten returns the patterns of the cluster tags that a kind never gets. The deployed roles deny them.
func neverWritten(k *resource.Spec) []string {
	switch {
	case k.LabelsOnly:
		return []string{resource.ClusterKey("*"), resource.LegacyKey}
	case k == resource.Group.Spec():
		return []string{resource.LegacyKey}
	}
	return nil
}

// failing names the configuration's requests that fail, as broadly as is true: a whole
// action, else an action on a kind, else a key.
func failing(actions []string, cfg *config.Config, at resource.Place, fails func(request) bool) string {
	var names, keyNames []string
	for _, action := range actions {
		kinds := slices.DeleteFunc(slices.Clone(resource.Tagged), func(k *resource.Spec) bool { return k.TagAction != action || !cfg.WritesTo(k.Kind) })
		var kindNames []string
		for _, k := range kinds {
			arn := k.ARNPattern(resource.Partition(at.Region), at.Region, at.Account)
			never := neverWritten(k)
			keys := slices.DeleteFunc(cfg.Keys(), func(key string) bool { return resource.MatchAny(never, key) })
			bad := slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return !fails(request{action, arn, key, never}) })
			if len(bad) > 0 && len(bad) == len(keys) {
				kindNames = append(kindNames, action+" on "+k.Kind.Plural())
				continue
			}
			for _, key := range bad {
				keyNames = append(keyNames, "the key "+key)
			}
		}
		if len(kindNames) < len(kinds) {
			names = append(names, kindNames...)
		} else if len(kinds) > 0 || fails(request{action: action}) {
			names = append(names, action)
		}
	}
	slices.Sort(keyNames)
	return strings.Join(append(names, slices.Compact(keyNames)...), ", ")
}
