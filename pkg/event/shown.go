package event

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/clustertag/clustertag/pkg/resource"
)

// This file reads the tags and attachments that a record shows. They are never written, and only tell when the API is
// behind. So whatever has an unexpected shape is passed over.

// object is a JSON object whose values are not decoded yet.
type object map[string]json.RawMessage

// objectsIn returns the object, or the objects of a list. CloudTrail gives a list of one with or without brackets.
func objectsIn(data json.RawMessage) (all []object) {
	if !bytes.HasPrefix(data, []byte("[")) {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	if json.Unmarshal(data, &all) != nil {
		return nil
	}
	return all
}

// at returns the objects at each of some dotted paths.
func at(from []object, paths ...string) (all []object) {
	for _, path := range paths {
		name, rest, isDeeper := strings.Cut(path, ".")
		for _, o := range from {
			found := objectsIn(o[name])
			if isDeeper {
				found = at(found, rest)
			}
			all = append(all, found...)
		}
	}
	return all
}

// text returns the first of the fields that is a string. It returns "" for one that CloudTrail has hidden.
func (o object) text(names ...string) (text string) {
	for _, name := range names {
		if json.Unmarshal(o[name], &text) == nil && !strings.HasPrefix(text, "HIDDEN_DUE_TO") {
			return text
		}
	}
	return ""
}

func tagsIn(list []object) (tags resource.Tags) {
	for _, t := range list {
		if key := t.text("key", "Key"); key != "" {
			tags = tags.With(key, t.text("value", "Value"))
		}
	}
	return tags
}

// shown returns what the record says of the resources among the targets.
func (r *record) shown(targets Targets) map[resource.Ref]resource.Shown {
	request := objectsIn(r.Request)
	if len(request) == 0 {
		request = []object{nil}
	}
	byKind := map[resource.Kind]resource.Tags{} // EC2 names the kinds as we do
	for _, spec := range at(request, "tagSpecificationSet.items", "CreateFleetRequest.TagSpecification", "CreateSnapshotsRequest.TagSpecification") {
		byKind[resource.Kind(spec.text("resourceType", "ResourceType"))] = tagsIn(at([]object{spec}, "tags", "Tag"))
	}
	byInstance := map[string]resource.Tags{} // with those of the launch template
	for _, instance := range at(objectsIn(r.Response), "instancesSet.items") {
		byInstance[instance.text("instanceId")] = tagsIn(at([]object{instance}, "tagSet.items"))
	}
	listed := at(request, "tags")

	all := map[resource.Ref]resource.Shown{}
	for _, q := range targets.Queries {
		shown := resource.Shown{Tags: byKind[q.Kind]}
		switch {
		case q.By == resource.ByNodegroup && len(listed) == 1:
			for key := range listed[0] {
				shown.Changed = shown.Changed.With(key, listed[0].text(key))
			}
			q.Kind = resource.Nodegroup
		case q.By != resource.ByID:
			continue
		case q.Kind == resource.Instance:
			shown.RootVolume, shown.Interface = byKind[resource.Volume], byKind[resource.NetworkInterface]
			if tags := byInstance[q.Value]; len(tags) > 0 {
				shown.Tags = tags
			}
		case r.EventName == "CreateOrUpdateTags":
			shown.Changed = tagsIn(slices.DeleteFunc(slices.Clone(listed), func(t object) bool { return t.text("resourceId") != q.Value }))
		case r.EventName == "AttachVolume", r.EventName == "AssociateAddress":
			shown.Instance = request[0].text("instanceId")
		case len(listed) > 0:
			shown.Tags = tagsIn(listed)
		}
		all[q.Ref()] = shown
	}
	return all
}
