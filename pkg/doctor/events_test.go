package doctor

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/clustertag/clustertag/pkg/config"
)

func TestWithoutATrailTheStateChangeTriggerMakesAFailureAWarning(t *testing.T) {
	type rule struct{ Name, Description, State, EventPattern string }
	launches := rule{"launches", "clustertag - launches", "ENABLED", `{"detail": {"eventName": ["RunInstances", "CreateFleet", "CreateAutoScalingGroup", "CreateSnapshot"]}}`}
	const running = `{"detail": {"state": ["running"]}}`
	for other, want := range map[rule]Status{
		{"state", "clustertag - an instance starts running", "ENABLED", running}:  Warning,
		{"state", "clustertag - an instance starts running", "DISABLED", running}: Failed,
		{"state", "another tool's", "ENABLED", running}:                           Failed,
	} {
		sdk := serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			rules, _ := json.Marshal([]rule{launches, other})
			fmt.Fprintf(w, `{"trailList": [], "Rules": %s, "Targets": [{"Id": "queue"}]}`, rules) // each call reads its own field
		}))
		checks := Events(t.Context(), sdk, &config.Config{NoRecord: true})
		trail := checks[0]
		namesEvents := strings.HasSuffix(trail.Message, "need a trail: CreateAutoScalingGroup, CreateFleet, CreateSnapshot, RunInstances")
		advisesTheTrigger := strings.Contains(trail.Fix, "StateChangeTrigger")
		if trail.Status != want || namesEvents != (want == Warning) || advisesTheTrigger != (want == Failed) || checks[1].Status != OK {
			t.Errorf("%+v: got %+v", other, checks)
		}
	}
}
