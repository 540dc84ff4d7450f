package state

import (
	"io"

	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/clustertag/clustertag/pkg/cloud"
	"github.com/clustertag/clustertag/pkg/text"
)

// State is the content of a state file. Every field may be absent.
type State struct {
	Account string // where a snapshot was taken
	Region  string
	cloud.Export
}

// Write prints the state as one object that Load reads.
func (s State) Write(w io.Writer) error {
	if s.Reservations == nil {
		s.Reservations = []types.Reservation{} // marks even an empty account as a state file
	}
	return json.MarshalEncode(jsontext.NewEncoder(text.JSONWriter{W: w}, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true)), struct {
		Version int `json:"version"`
		State
	}{1, s}, json.OmitZeroStructFields(true), json.Deterministic(true))
}
