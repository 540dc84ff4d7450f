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

	"github.com/clustertag/clustertag/internal/glob"
	"github.com/clustertag/clustertag/internal/kind"
	"github.com/clustertag/clustertag/pkg/cloud"
	"github.com/clustertag/clustertag/pkg/config"
)

// Where the templates put the roles that write.
const (
	taggerRolePath    = "/clustertag/tagger/"
	defaultMemberRole = "clustertag-member"
)

// Roles checks that the deployed roles' inline policies allow the actions and
// keys of the configuration. With an empty name, it looks for the roles.
func Roles(ctx context.Context, sdk aws.Config, cfg *config.Config, name string) (checks []Check) {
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
				`run "make deploy", deploy infra/member.yaml, or name the role with --function-role`})
		} else if err != nil {
			checks = append(checks, failedRead("role", "iam:ListRolePolicies and iam:GetRolePolicy", err))
		} else if lacks := notAllowed(statements, cfg); len(lacks) > 0 {
			checks = append(checks, Check{"role", Failed, name + " does not admit " + strings.Join(lacks, ", "),
				`deploy again with the parameters from "clustertag keys --format sam" (ExtraTagKeys and the switches), as "make deploy" does`})
		} else {
			checks = append(checks, Check{Name: "role", Status: OK, Message: name + " admits the configuration's actions and keys"})
		}
	}
	return checks
}

type statement struct {
	Effect    string
	Action    oneOrMany[string]
	Resource  oneOrMany[string]
	Condition struct {
		Like struct {
			Keys oneOrMany[string] `json:"aws:TagKeys"`
		} `json:"ForAllValues:StringLike"`
	}
}

type oneOrMany[T any] []T

func (l *oneOrMany[T]) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	return json.Unmarshal(data, (*[]T)(l))
}

func inlineStatements(ctx context.Context, client *iam.Client, role string) (all []statement, err error) {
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
			if err = cmp.Or(err, json.Unmarshal([]byte(text), &document)); err != nil {
				return nil, err
			}
			all = append(all, document.Statement...)
		}
	}
	return all, nil
}

// notAllowed returns the actions and keys that no statement allows.
func notAllowed(statements []statement, cfg *config.Config) (lacks []string) {
	allowed := func(action string, test func(statement) bool) bool {
		return slices.ContainsFunc(statements, func(s statement) bool { return s.Effect == "Allow" && glob.Any(s.Action, action) && test(s) })
	}
	for _, action := range cloud.Actions(cfg) {
		if !allowed(action, func(statement) bool { return true }) {
			lacks = append(lacks, action)
		}
	}
	for _, k := range kind.All {
		onKind := func(s statement) bool {
			return slices.ContainsFunc(s.Resource, func(arn string) bool { return mayMatchKind(arn, k) })
		}
		if cfg.WritesTo(k.Name) && !slices.Contains(lacks, k.TagAction) && !allowed(k.TagAction, onKind) {
			lacks = append(lacks, k.TagAction+" on "+k.Name+"s")
		}
	}
	for _, key := range cfg.Keys() {
		// If the key is itself a pattern, the policy's pattern must match it as plain text.
		if !allowed("ec2:CreateTags", func(s statement) bool {
			keys := s.Condition.Like.Keys
			return len(keys) == 0 || slices.ContainsFunc(keys, func(pattern string) bool { return glob.Policy(pattern).MatchString(key) })
		}) {
			lacks = append(lacks, "the key "+key)
		}
	}
	return lacks
}

// mayMatchKind reports whether a policy's resource can match an ARN of the kind.
func mayMatchKind(resource string, k *kind.Kind) bool {
	parts := strings.SplitN(resource, ":", 6)
	start, _, _ := strings.Cut(parts[len(parts)-1], "*")
	kindStart, _, _ := strings.Cut(k.ARN, "*")
	return len(parts) < 6 || strings.HasPrefix(start, kindStart) || strings.HasPrefix(kindStart, start)
}
