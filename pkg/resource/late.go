package resource

import "time"

// This file has what the rule for late things needs: if a recent event, or a resource that it reaches, names something that the
// API does not show, then that is late and not gone. A recent launch counts as such an event.

// LateWindow is how long an event or a launch is recent. AWS advises waiting about five minutes for what is not visible.
const LateWindow = 15 * time.Minute

// Late returns the problem of something that may still become visible.
func Late(code Code, message string) *Problem {
	return &Problem{Code: code, Message: message, Late: true}
}

// LaunchedNear reports whether the resource is an instance whose launch is recent at a time, in seconds since 1970.
func (r *Resource) LaunchedNear(now int64) bool {
	return r.Instance != nil && now != 0 && max(now-r.Instance.Launched, r.Instance.Launched-now) < int64(LateWindow.Seconds())
}

// Shown is what an event says of a resource, and the API must therefore show too.
type Shown struct {
	Tags     Tags   // their keys must be there
	Changed  Tags   // these must be there with their values
	Instance string // that it is attached to

	RootVolume, Interface Tags // of an instance: the tags of what was launched with it
}
