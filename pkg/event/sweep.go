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

// Sweep returns the event that asks for a sweep of one account and region. launched is zero, or the time of
// a launch whose event named no instances. The sweep is then retried while those instances may not be ready.
func Sweep(at resource.Place, launched time.Time) string {
	// Marshal cannot fail on these types.
	data, _ := json.Marshal(struct {
		Source     string    `json:"source"`
		DetailType string    `json:"detail-type"`
		Account    string    `json:"account"`
		Region     string    `json:"region"`
		Time       time.Time `json:"time,omitzero"`
		Detail     struct{}  `json:"detail"`
	}{Source: sweepSource, DetailType: sweepType, Account: at.Account, Region: at.Region, Time: launched.UTC().Truncate(time.Second)})
	return string(data)
}

// IsSweep reports whether the event came from Sweep, and not from AWS.
func (e *Event) IsSweep() bool { return e.Name == sweepType && e.Targets.Sweep }
