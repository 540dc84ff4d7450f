package event

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/clustertag/clustertag/pkg/resource"
)

// record is a CloudTrail record. The request and response stay raw until the
// call is known, as every service gives them another shape.
type record struct {
	EventSource        string `json:"eventSource"`
	EventName          string `json:"eventName"`
	EventTime          string `json:"eventTime"`
	AWSRegion          string `json:"awsRegion"`
	RecipientAccountID string `json:"recipientAccountId"`
	UserAgent          string `json:"userAgent"`
	ErrorCode          string `json:"errorCode"`
	UserIdentity       struct {
		AccountID string `json:"accountId"`
	} `json:"userIdentity"`
	Request  json.RawMessage `json:"requestParameters"`
	Response json.RawMessage `json:"responseElements"`
}

var calls = map[[2]string]func(*record, *Event) error{
	{"ec2.amazonaws.com", "RunInstances"}:                   (*record).runInstances,
	{"ec2.amazonaws.com", "CreateFleet"}:                    (*record).createFleet,
	{"ec2.amazonaws.com", "DetachVolume"}:                   (*record).detachVolume,
	{"ec2.amazonaws.com", "ModifyInstanceAttribute"}:        (*record).modifyInstance,
	{"ec2.amazonaws.com", "CreateReplaceRootVolumeTask"}:    (*record).replaceRootVolume,
	{"autoscaling.amazonaws.com", "CreateAutoScalingGroup"}: (*record).createGroup,
	{"autoscaling.amazonaws.com", "CreateOrUpdateTags"}:     (*record).tagGroups,
	{"eks.amazonaws.com", "TagResource"}:                    (*record).tagEKSResource,
}

const dryRun = "a dry run"

func (r *record) decodeCall(e *Event) error {
	e.Name = r.EventName
	decode := calls[[2]string{r.EventSource, r.EventName}]
	if decode == nil {
		decode = resourceCall(r.EventSource, r.EventName)
	}
	switch {
	case r.EventSource == "":
		return errors.New("eventSource is missing")
	case decode == nil:
		e.Skipped = notOfInterest
	case strings.HasSuffix(r.ErrorCode, "DryRunOperation"):
		e.Skipped = dryRun
	case r.ErrorCode != "":
		e.Skipped = fmt.Sprintf("the call failed with %.80s", r.ErrorCode)
	default:
		err := decode(r, e)
		if err == nil && (e.Time.IsZero() || e.IsRecent()) {
			e.Shown = r.shown(e.Targets)
		}
		return err
	}
	return nil
}

func (r *record) createGroup(e *Event) error {
	var request struct {
		Name string `json:"autoScalingGroupName"`
	}
	err := unmarshal("requestParameters", r.Request, &request)
	if request.Name == "" {
		e.Skipped = "the request names no group"
	} else {
		e.name(resource.Group, request.Name)
	}
	return err
}

func (r *record) tagGroups(e *Event) error {
	// Without this, two deployments that overwrite one key with different values
	// would trigger each other for ever.
	if slices.Contains(strings.Fields(r.UserAgent), "app/clustertag") {
		e.Skipped = "clustertag's own write"
		return nil
	}
	var request struct {
		Tags []struct {
			Group string `json:"resourceId"`
		} `json:"tags"`
	}
	err := unmarshal("requestParameters", r.Request, &request)
	for _, tag := range request.Tags {
		if tag.Group != "" {
			e.name(resource.Group, tag.Group)
		}
	}
	if len(e.Targets.Queries) == 0 {
		e.Skipped = "the request names no group"
	}
	return err
}

var (
	nodegroupARN = regexp.MustCompile(`^arn:[a-z-]+:eks:[a-z0-9-]+:[0-9]+:nodegroup/([\w-]+/[\w-]+)/`)
	clusterARN   = regexp.MustCompile(`^arn:[a-z-]+:eks:[a-z0-9-]+:[0-9]+:cluster/([\w-]+)$`)
)

func (r *record) tagEKSResource(e *Event) error {
	var request struct {
		ARN string `json:"resourceArn"`
	}
	if err := unmarshal("requestParameters", r.Request, &request); err != nil {
		return err
	}
	// The ARN is a part of the request's path, so it may be logged percent-encoded.
	arn, err := url.PathUnescape(request.ARN)
	if err != nil {
		return fmt.Errorf("requestParameters.resourceArn: %w", err)
	}
	if m := nodegroupARN.FindStringSubmatch(arn); m != nil {
		e.Targets.AddQueries(resource.Group, resource.ByNodegroup, m[1])
	} else if m := clusterARN.FindStringSubmatch(arn); m != nil {
		e.Targets.Clusters = []string{m[1]}
	} else {
		e.Skipped = "the resource is not a node group or a cluster"
	}
	return nil
}
