package event

import (
	"encoding/json"
	"time"

	"github.com/clustertag/clustertag/pkg/resource"
)

const (
	sweepSource = "clustertag"
	sweepType   = "Sweep"
)

type sweepDetail struct {
	Clusters []string `json:"clusters,omitempty"`
}

// Sweep returns the event that asks for a sweep of one account and region, or only of some clusters there. launched is zero, or
// the time of a launch whose event named no instances. The sweep is then retried while those instances may not be ready.
func Sweep(at resource.Place, launched time.Time, clusters ...string) string {
	// Marshal cannot fail on these types.
	data, _ := json.Marshal(struct {
		Source     string      `json:"source"`
		DetailType string      `json:"detail-type"`
		Account    string      `json:"account"`
		Region     string      `json:"region"`
		Time       time.Time   `json:"time,omitzero"`
		Detail     sweepDetail `json:"detail"`
	}{Source: sweepSource, DetailType: sweepType, Account: at.Account, Region: at.Region, Time: launched.UTC().Truncate(time.Second), Detail: sweepDetail{clusters}})
	return string(data)
}

func (e *Event) decodeSweep(data json.RawMessage) error {
	var detail sweepDetail
	err := unmarshal("detail", data, &detail)
	e.Targets.Add(Targets{Clusters: detail.Clusters, Sweep: len(detail.Clusters) == 0})
	return err
}

// IsSweep reports whether the event came from Sweep, and not from AWS.
func (e *Event) IsSweep() bool { return e.Name == sweepType && e.Targets.ListsRegion() }
