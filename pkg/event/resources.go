package event

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/clustertag/clustertag/pkg/resource"
)

// resourceCall returns the decoder of a call that the table of kinds lists, or nil.
func resourceCall(source, name string) func(*record, *Event) error {
	for _, k := range resource.Tagged {
		i := slices.IndexFunc(k.Events, func(call resource.APIEvent) bool { return call.Name == name })
		if i >= 0 && source == k.Service+".amazonaws.com" {
			return func(r *record, e *Event) error { return r.decodeResources(k, k.Events[i].Paths, e) }
		}
	}
	return nil
}

func (r *record) decodeResources(k *resource.Spec, paths []string, e *Event) (err error) {
	var ids []string
	for _, path := range paths {
		top, rest, _ := strings.Cut(path, ".")
		data := map[string]json.RawMessage{"requestParameters": r.Request, "responseElements": r.Response}[top]
		ids, err = textsAt(data, top, rest)
		if err != nil || len(ids) > 0 {
			break
		}
	}
	if len(ids) == 0 {
		e.Skipped = "the record names no " + string(k.Kind) + "; a sweep will find it"
	}
	for _, id := range ids {
		if strings.Contains(id, ":loadbalancer/gwy/") {
			e.Skipped = "a gateway load balancer"
			continue
		}
		e.name(k.Kind, id)
	}
	return err
}

// textsAt returns the strings at a dotted path under data, which is at the path done. CloudTrail
// gives a list of one with or without brackets, and may put a notice in place of an object.
func textsAt(data json.RawMessage, done, path string) (texts []string, err error) {
	switch {
	case bytes.HasPrefix(data, []byte("[")):
		var items []json.RawMessage
		err = unmarshal(done, data, &items)
		for _, item := range items {
			more, err := textsAt(item, done, path)
			texts = append(texts, more...)
			if err != nil {
				return nil, err
			}
		}
	case path == "":
		var text string
		err = unmarshal(done, data, &text)
		if text != "" {
			texts = []string{text}
		}
	case !bytes.HasPrefix(data, []byte(`"`)):
		var fields map[string]json.RawMessage
		err = unmarshal(done, data, &fields)
		if err == nil {
			name, rest, _ := strings.Cut(path, ".")
			return textsAt(fields[name], done+"."+name, rest)
		}
	}
	return texts, err
}
