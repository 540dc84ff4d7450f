package event

import (
	"fmt"

	"github.com/clustertag/clustertag/pkg/resource"
)

// This file decodes the calls after which a node's disk may outlive its node. AWS documents none of their
// records whole, so only an id is taken from them.

// DiskCalls has the names of those calls.
var DiskCalls = []string{"DetachVolume", "ModifyInstanceAttribute", "CreateReplaceRootVolumeTask"}

func (r *record) detachVolume(e *Event) error {
	return r.findRecordedVolumes(e, resource.RecordedByID, "volumeId")
}

func (r *record) modifyInstance(e *Event) error {
	return r.findRecordedVolumes(e, resource.RecordedByInstance, "instanceId")
}

func (r *record) findRecordedVolumes(e *Event, by resource.Selector, field string) error {
	ids, err := textsAt(r.Request, "requestParameters", field)
	if len(ids) == 0 {
		e.Skipped = fmt.Sprintf("the request has no %s; a sweep will find the disk", field)
	}
	e.Targets.AddQueries(resource.Volume, by, ids...)
	return err
}

// replaceRootVolume looks at all unattached volumes, because the task does not name the one that it detaches.
func (r *record) replaceRootVolume(e *Event) error {
	e.Targets.AddQueries(resource.Volume, resource.RecordedByState, resource.Unattached)
	return nil
}
