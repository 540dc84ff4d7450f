package event

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"
)

const (
	sweepSource = "clustertag"
	sweepType   = "Sweep"
)

type sweepDetail struct {
	Suffix string `json:"suffix,omitempty"`
}

// Sweep returns the event that asks for a sweep of one account and region: of
// the instances whose id ends in suffix, which may be empty.
func Sweep(account, region, suffix string) string {
	return sweepMessage(account, region, time.Time{}, sweepDetail{suffix})
}

// SweepAfterLaunch is Sweep of a whole region, for a launch whose event named no instances. The
// event gets the launch's time, so that it is retried while those instances may not be ready.
// With the zero time, it equals Sweep.
func SweepAfterLaunch(account, region string, launched time.Time) string {
	return sweepMessage(account, region, launched, sweepDetail{})
}

func sweepMessage(account, region string, at time.Time, detail sweepDetail) string {
	var timeText string
	if !at.IsZero() {
		timeText = at.UTC().Format(time.RFC3339)
	}
	// Marshal cannot fail on strings.
	data, _ := json.Marshal(struct {
		Source     string      `json:"source"`
		DetailType string      `json:"detail-type"`
		Account    string      `json:"account"`
		Region     string      `json:"region"`
		Time       string      `json:"time,omitempty"`
		Detail     sweepDetail `json:"detail"`
	}{sweepSource, sweepType, account, region, timeText, detail})
	return string(data)
}

// IsSweep reports whether the event came from Sweep, and not from AWS.
func (e *Event) IsSweep() bool { return e.Name == sweepType && len(e.Targets.Sweeps) > 0 }

func decodeSweep(raw json.RawMessage, e *Event) error {
	var detail sweepDetail
	err := unmarshal("detail", raw, &detail)
	if len(detail.Suffix) > 1 || strings.Trim(detail.Suffix, "0123456789abcdef") != "" {
		return fmt.Errorf("detail.suffix is %.20q, not a hexadecimal digit", detail.Suffix)
	}
	e.Targets.Sweeps = []string{detail.Suffix}
	return err
}
