package event

import (
	"bytes"
	"encoding/json"
	"strconv"

	"github.com/clustertag/clustertag/pkg/tags"
)

const nothingLaunched = "the call launched no instance"

func (r *record) runInstances(e *Event) error {
	var request runRequest
	if err := unmarshal("requestParameters", object(r.Request), &request); err != nil {
		return err
	}
	var response struct {
		Set *xmlSet[struct {
			ID string `json:"instanceId"`
		}] `json:"instancesSet"`
	}
	if err := unmarshal("responseElements", object(r.Response), &response); err != nil {
		return err
	}
	switch {
	case request.DryRun:
		e.Skipped = dryRun
	case response.Set == nil:
		request.identify(e, r.Response)
	case len(*response.Set) == 0:
		e.Skipped = nothingLaunched
	default:
		for _, instance := range *response.Set {
			e.Targets.Instances = append(e.Targets.Instances, instance.ID)
		}
	}
	return nil
}

type runRequest struct {
	DryRun      bool   `json:"dryRun"`
	ClientToken string `json:"clientToken"`
	Counts      xmlSet[struct {
		Max json.RawMessage `json:"maxCount"`
	}] `json:"instancesSet"`
	TagSpecifications xmlSet[struct {
		Tags json.RawMessage `json:"tags"`
	}] `json:"tagSpecificationSet"`
}

// identify finds the targets of a launch whose response is missing.
func (q *runRequest) identify(e *Event, response json.RawMessage) {
	if q.ClientToken != "" {
		e.Targets.ClientTokens = []string{q.ClientToken}
		return
	}
	for _, spec := range q.TagSpecifications {
		var list []struct{ Key, Value string }
		if json.Unmarshal(spec.Tags, &list) != nil {
			continue // CloudTrail hides some requests' tags behind a notice
		}
		for _, tag := range list {
			switch tag.Key {
			case tags.FleetKey:
				e.Targets.Fleets = append(e.Targets.Fleets, tag.Value)
			case tags.GroupKey:
				e.Targets.Groups = append(e.Targets.Groups, tag.Value)
			}
		}
	}
	if len(e.Targets.Fleets)+len(e.Targets.Groups) > 0 {
		return
	}
	var count json.RawMessage
	if len(q.Counts) > 0 {
		count = q.Counts[0].Max
	}
	sweepIfOmitted(e, response, count)
}

func (r *record) createFleet(e *Event) error {
	var request struct {
		Request struct {
			DryRun   json.RawMessage
			Capacity struct {
				Total json.RawMessage `json:"TotalTargetCapacity"`
			} `json:"TargetCapacitySpecification"`
		} `json:"CreateFleetRequest"`
	}
	if err := unmarshal("requestParameters", object(r.Request), &request); err != nil {
		return err
	}
	type fleet struct {
		ID  string `json:"fleetId"`
		Set *xmlSet[struct {
			IDs xmlSet[string] `json:"instanceIds"`
		}] `json:"fleetInstanceSet"`
	}
	var response struct {
		Fleet fleet `json:"CreateFleetResponse"`
	}
	if err := unmarshal("responseElements", object(r.Response), &response); err != nil {
		return err
	}
	f, t := response.Fleet, &e.Targets
	switch {
	case string(bytes.Trim(request.Request.DryRun, `"`)) == "true":
		e.Skipped = dryRun
		return nil
	case f.ID == "" && f.Set == nil:
		// A fleet's client token is not its instances', so it identifies nothing.
		sweepIfOmitted(e, r.Response, request.Request.Capacity.Total)
		return nil
	case f.Set != nil:
		for _, item := range *f.Set {
			t.Instances = append(t.Instances, item.IDs...)
		}
	}
	switch {
	case f.ID != "":
		t.Fleets = []string{f.ID}
		for _, id := range t.Instances {
			t.Add(Targets{FleetOf: map[string]string{id: f.ID}})
		}
	case len(t.Instances) == 0:
		e.Skipped = nothingLaunched
	}
	return nil
}

// sweepIfOmitted asks for a sweep only where CloudTrail can have dropped the
// response for its size: it says so, or the launch was large enough to fill
// 100 KB. Any other event without ids must not become a read of everything.
func sweepIfOmitted(e *Event, response, requested json.RawMessage) {
	const largeLaunch = 10
	count, _ := strconv.Atoi(string(bytes.Trim(requested, `"`))) // a count that is unreadable is no large one
	notice := bytes.ToLower(response)
	if count >= largeLaunch || bytes.Contains(notice, []byte("omitted")) || bytes.Contains(notice, []byte("too large")) {
		e.Targets.Sweeps = []string{""}
		return
	}
	e.Skipped = "the event names no instance"
}

// object drops a string that stands where CloudTrail left out an object.
func object(raw json.RawMessage) json.RawMessage {
	if bytes.HasPrefix(raw, []byte(`"`)) {
		return nil
	}
	return raw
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
