// Package events holds the sample events and the account that they run against.
package events

import "embed"

// Samples has the events at its top, and their account in the folder "account".
//
//go:embed *.json account/*.json
var Samples embed.FS
