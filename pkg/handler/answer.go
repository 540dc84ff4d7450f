package handler

import (
	"encoding/json"

	"github.com/clustertag/clustertag/pkg/report"
)

// maxAnswerBytes is under the 6 MB from which Lambda would refuse an answer, after the writes are made.
const maxAnswerBytes = 5_000_000

// marshalAnswer returns a report as JSON, with its lists cut short if it is too large.
func marshalAnswer(r report.Report) ([]byte, error) {
	whole, err := json.Marshal(r)
	if err != nil || len(whole) <= maxAnswerBytes {
		return whole, err
	}
	const room = maxAnswerBytes - 1000 // for the other fields
	var used int
	r.Findings, used = firstThatFit(r.Findings, room/2)
	r.Changes, _ = firstThatFit(r.Changes, room-used)
	r.Truncated = true
	return json.Marshal(r)
}

func firstThatFit[T report.Change | report.Finding](list []T, room int) (first []T, used int) {
	for i, item := range list {
		data, _ := json.Marshal(item) // it has just been marshalled as a part of the report
		if used+len(data)+len(",") > room {
			return list[:i], used
		}
		used += len(data) + len(",")
	}
	return list, used
}
