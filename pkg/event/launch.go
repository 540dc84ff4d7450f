package event

import (
	"bytes"
	"encoding/json"
	"strconv"

	"github.com/clustertag/clustertag/pkg/resource"
)

const nothingLaunched = "the call launched no instance"

// launchRequest decodes what it can of a launch's request. The error is dropped,
// because a field of an unexpected type must not lose the ids in the response.
func launchRequest[Request any](r *record) (request Request) {
	_ = json.Unmarshal(r.Request, &request)
	return request
}

// launchResponse decodes a response, unless CloudTrail put a notice in its place.
func (r *record) launchResponse(response any) error {
	if bytes.HasPrefix(r.Response, []byte(`"`)) {
		return nil
	}
	return unmarshal("responseElements", r.Response, response)
}

// scalar is the text of a value that CloudTrail logs with or without quotes.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	*s = scalar(bytes.Trim(data, `"`))
	return nil
}

func (r *record) runInstances(e *Event) error {
	var response struct {
		Set *xmlSet[struct {
			ID string `json:"instanceId"`
		}] `json:"instancesSet"`
	}
	err := r.launchResponse(&response)
	switch {
	case err != nil:
		return err
	case launchRequest[struct{ DryRun scalar }](r).DryRun == "true":
		e.Skipped = dryRun
	case response.Set == nil:
		r.targetsFromRequest(e)
	case len(*response.Set) == 0:
		e.Skipped = nothingLaunched
	default:
		for _, instance := range *response.Set {
			e.name(resource.Instance, instance.ID)
		}
	}
	return nil
}

// targetsFromRequest is for a RunInstances call whose response is missing.
func (r *record) targetsFromRequest(e *Event) {
	if token := launchRequest[struct{ ClientToken string }](r).ClientToken; token != "" {
		e.Targets.AddQueries(resource.Instance, resource.ByClientToken, token)
		return
	}
	type tagSpecification struct{ Tags json.RawMessage }
	for _, spec := range launchRequest[struct{ TagSpecificationSet xmlSet[tagSpecification] }](r).TagSpecificationSet {
		var list []struct{ Key, Value string }
		_ = json.Unmarshal(spec.Tags, &list) // CloudTrail replaces some requests' tags with a notice
		for _, tag := range list {
			switch tag.Key {
			case resource.FleetKey:
				e.name(resource.Fleet, tag.Value)
			case resource.GroupKey:
				e.name(resource.Group, tag.Value)
			}
		}
	}
	var count scalar
	type counts struct{ MaxCount scalar }
	if items := launchRequest[struct{ InstancesSet xmlSet[counts] }](r).InstancesSet; len(items) > 0 {
		count = items[0].MaxCount
	}
	if len(e.Targets.Queries) == 0 {
		r.sweepIfOmitted(e, count)
	}
}

func (r *record) createFleet(e *Event) error {
	request := launchRequest[struct {
		CreateFleetRequest struct {
			DryRun, Type                scalar
			TargetCapacitySpecification struct{ TotalTargetCapacity scalar }
		}
	}](r).CreateFleetRequest
	var response struct {
		Fleet struct {
			ID  string `json:"fleetId"`
			Set *xmlSet[struct {
				IDs xmlSet[string] `json:"instanceIds"`
			}] `json:"fleetInstanceSet"`
		} `json:"CreateFleetResponse"`
	}
	if err := r.launchResponse(&response); err != nil {
		return err
	}
	fleet := response.Fleet
	var instances []string
	if fleet.Set != nil {
		for _, item := range *fleet.Set {
			instances = append(instances, item.IDs...)
		}
	}
	switch {
	case request.DryRun == "true":
		e.Skipped = dryRun
	case fleet.ID == "" && fleet.Set == nil:
		// A fleet's client token differs from those of its instances, so it cannot find them.
		r.sweepIfOmitted(e, request.TargetCapacitySpecification.TotalTargetCapacity)
	case len(instances) == 0 && fleet.Set != nil && request.Type == "instant":
		// Unlike the other types, an instant fleet never launches anything later.
		e.Skipped = "an instant fleet that launched nothing"
	case len(instances) == 0 && fleet.ID == "":
		e.Skipped = nothingLaunched
	case fleet.ID == "":
		e.name(resource.Instance, instances...)
	default:
		e.name(resource.Instance, instances...)
		e.name(resource.Fleet, fleet.ID)
		for _, id := range instances {
			e.Targets.Add(Targets{FleetOf: map[string]string{id: fleet.ID}})
		}
	}
	return nil
}

// sweepIfOmitted asks for a sweep only if CloudTrail may have dropped the response
// for its size: it says so, or the launch was large enough to fill 100 KB. Any
// other event without ids is skipped, so that it does not read the whole region.
func (r *record) sweepIfOmitted(e *Event, requested scalar) {
	const largeLaunch = 10
	count, _ := strconv.Atoi(string(requested)) // an unreadable count is taken as 0
	notice := bytes.ToLower(r.Response)
	if count >= largeLaunch || bytes.Contains(notice, []byte("omitted")) || bytes.Contains(notice, []byte("too large")) {
		e.Targets.Sweep = true
	} else {
		e.Skipped = "the event names no instance"
	}
}

// xmlSet is one of EC2's lists after CloudTrail turned its XML into JSON: ""
// or {} when empty, else an object whose "item" or "items" is an array, or is
// the element itself when there is one.
type xmlSet[T any] []T

func (s *xmlSet[T]) UnmarshalJSON(data []byte) error {
	if string(data) == `""` {
		return nil
	}
	var set struct{ Item, Items json.RawMessage }
	if err := json.Unmarshal(data, &set); err != nil {
		return err
	}
	items := set.Items
	if items == nil {
		items = set.Item
	}
	switch {
	case items == nil || string(items) == `""` || string(items) == "null":
		return nil
	case items[0] == '[':
		return json.Unmarshal(items, (*[]T)(s))
	}
	*s = make([]T, 1)
	return json.Unmarshal(items, &(*s)[0])
}
