package cloud

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go/middleware"
	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"github.com/clustertag/clustertag/pkg/resource"
)

// Accounts opens the regions of the credentials' own account and, through a
// role, those of others. It is safe for concurrent use.
type Accounts struct {
	base     aws.Config
	roleName string

	identity   *semaphore.Weighted // held while self is read or looked up
	self       string
	selfRegion string // where STS accepted the credentials; it is set with self, and never changes

	organizationsTurn *semaphore.Weighted // held while accountTags is used
	accountTags       map[string]datedTags

	mu    sync.Mutex
	roles map[string]*aws.CredentialsCache // by ARN
	paces map[[2]string]*rate.Limiter      // by account and region
}

// maxCached bounds each cache, so that a warm function does not grow with the accounts that it has seen.
const maxCached = 256

// remember adds to a cache. A full cache is emptied first.
func remember[V any](cache map[string]V, key string, value V) {
	if len(cache) >= maxCached {
		clear(cache)
	}
	cache[key] = value
}

// NewAccounts returns Accounts that assume roleName in other accounts. With an
// empty name, other accounts are refused.
func NewAccounts(base aws.Config, roleName string) *Accounts {
	return &Accounts{
		base: base, roleName: roleName, identity: semaphore.NewWeighted(1), organizationsTurn: semaphore.NewWeighted(1),
		accountTags: map[string]datedTags{}, roles: map[string]*aws.CredentialsCache{}, paces: map[[2]string]*rate.Limiter{},
	}
}

// own returns the configuration for the credentials' own account. The base's options are added
// last, so that a middleware which they put first sees each error as the caller gets it.
func (a *Accounts) own(region string, options ...apiOption) aws.Config {
	cfg := a.base.Copy()
	cfg.Region = region
	cfg.APIOptions = slices.Concat([]apiOption{nameTimeouts}, options, a.base.APIOptions)
	return cfg
}

type apiOption = func(*middleware.Stack) error

// Self returns the account of the credentials. It asks STS once.
func (a *Accounts) Self(ctx context.Context, region string) (string, error) {
	if err := a.identity.Acquire(ctx, 1); err != nil {
		return "", readProblem("sts:GetCallerIdentity", err)
	}
	defer a.identity.Release(1)
	if a.self != "" {
		return a.self, nil
	}
	// The default region comes first, because this account may not have enabled the other region.
	region = preferInPartition(a.base.Region, region)
	out, err := sts.NewFromConfig(a.own(region)).GetCallerIdentity(ctx, nil)
	if rejectsCredentials(err) && isOptIn(region) {
		region = AlwaysEnabledRegion
		out, err = sts.NewFromConfig(a.own(region)).GetCallerIdentity(ctx, nil)
	}
	if err != nil {
		return "", failed("cannot tell whose credentials these are: sts:GetCallerIdentity", err)
	}
	a.self, a.selfRegion = aws.ToString(out.Account), region
	return a.self, nil
}

// preferInPartition returns the preferred region if there is one in the other region's partition. Credentials work in a whole partition.
func preferInPartition(preferred, other string) string {
	if preferred != "" && resource.Partition(preferred) == resource.Partition(other) {
		return preferred
	}
	return other
}

// Config returns the SDK's configuration for an account and region. The error
// is a *resource.Problem.
func (a *Accounts) Config(ctx context.Context, account, region string) (aws.Config, error) {
	return a.config(ctx, account, region)
}

func (a *Accounts) config(ctx context.Context, account, region string, options ...apiOption) (aws.Config, error) {
	cfg := a.own(region, options...)
	self, err := a.Self(ctx, region)
	switch {
	case err != nil || account == self:
		return cfg, err
	case a.roleName == "":
		return cfg, &resource.Problem{Code: resource.ForeignAccount, Message: fmt.Sprintf(
			"these credentials are for the account %s; to work in another, set roleName to a role there", self)}
	}
	arn := fmt.Sprintf("arn:%s:iam::%s:role/%s", resource.Partition(region), account, a.roleName)
	cfg.Credentials = a.role(arn, region)
	_, err = cfg.Credentials.Retrieve(ctx)
	if classify(err) == resource.Denied {
		return cfg, &resource.Problem{Code: resource.Denied, Message: fmt.Sprintf(
			`sts:AssumeRole is denied on %s; deploy the member template there, then run "clustertag sweep"`, arn)}
	} else if err != nil {
		return cfg, readProblem("sts:AssumeRole on "+arn, err)
	}
	return cfg, nil
}

func (a *Accounts) role(arn, region string) *aws.CredentialsCache {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.roles[arn] == nil {
		client := sts.NewFromConfig(a.own(preferInPartition(a.selfRegion, region)))
		provider := stscreds.NewAssumeRoleProvider(client, arn, func(o *stscreds.AssumeRoleOptions) {
			o.RoleSessionName, o.Duration = "clustertag", time.Hour // the limit when a role assumes a role
		})
		remember(a.roles, arn, aws.NewCredentialsCache(provider, func(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = 5 * time.Minute }))
	}
	return a.roles[arn]
}

// Open returns a region of an account. The error is a *resource.Problem, which is RegionDisabled for a region that is not enabled.
// Once a call of the Region has used up its retries without an answer, its later calls fail at once. Open it again to try anew.
func (a *Accounts) Open(ctx context.Context, account, region string) (*Region, error) {
	if !resource.IsAccount(account) || !resource.IsRegion(region) {
		return nil, &resource.Problem{Code: resource.Failed, Message: "not an account and a region"}
	}
	cfg, err := a.config(ctx, account, region, noteLostAnswers, giveUpAfterSilence())
	if err != nil {
		return nil, err
	}
	isWhereSTSAnswered := account == a.self && region == a.selfRegion
	if isOptIn(region) && !isWhereSTSAnswered {
		if problem := a.checkEnabled(ctx, cfg); problem != nil {
			return nil, problem
		}
	}
	r := NewRegion(cfg)
	r.accountTags = func(ctx context.Context, account string) (resource.Tags, error) {
		return a.cachedAccountTags(ctx, account, region)
	}
	r.pace = a.paceOf(account, region)
	return r, nil
}

// paceOf returns a region's pace, which lasts from one invocation to the next.
func (a *Accounts) paceOf(account, region string) *rate.Limiter {
	a.mu.Lock()
	defer a.mu.Unlock()
	key := [2]string{account, region}
	if a.paces[key] == nil {
		// A limiter whose bucket is full again equals a new limiter, so it can be dropped.
		maps.DeleteFunc(a.paces, func(_ [2]string, pace *rate.Limiter) bool { return pace.Tokens() >= writeBurst })
		a.paces[key] = newPace()
	}
	return a.paces[key]
}
