package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/resource"
)

// teamRuns is an account with one node, whose tag Team sweeps and people set in turn.
type teamRuns struct {
	*awstest.Account
	run     func(exitCode int, args ...string) string
	reports []string
}

func newTeamRuns(t *testing.T) *teamRuns {
	account := awstest.Clusters(1, 1).Build()
	run := inFolderWith(t, &awstest.Server{Accounts: map[string]*awstest.Account{awstest.AccountID: account}})
	t.Setenv("AWS_MAX_ATTEMPTS", "1")
	return &teamRuns{Account: account, run: run}
}

// sweep appends to the file "journal", and saves a report.
func (r *teamRuns) sweep(t *testing.T, value string) {
	var out, notices strings.Builder
	(&app{stdout: &out, stderr: &notices}).run(t.Context(), strings.Fields("sweep --yes -o json --journal journal --overwrite Team --cloud-labels Team="+value))
	r.reports = append(r.reports, awstest.File(t, "report.json", out.String()))
}

func (r *teamRuns) setByHand(value string) {
	r.SetTags(awstest.InstanceID(0), resource.Tags{"Team": value})
}

// undo returns the value that is left, and whether it was reported as edited.
func (r *teamRuns) undo(files ...string) (value string, edited bool) {
	out := r.run(0, append([]string{"undo", "--yes"}, files...)...)
	return r.Tags()[awstest.InstanceID(0)]["Team"], strings.Contains(out, "edited: "+awstest.InstanceID(0))
}

func TestUndoLeavesTheValueThatAPersonSetLast(t *testing.T) {
	for seed := range uint64(25) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r, draw := newTeamRuns(t), rand.New(rand.NewPCG(seed, 0))
			r.sweep(t, "a")
			steps, now, persons := []string{"we a"}, "a", ""
			for range 1 + draw.IntN(4) {
				others := slices.DeleteFunc([]string{"a", "b", "c"}, func(value string) bool { return value == now })
				now = others[draw.IntN(2)]
				// A person's change cannot be seen in a record if the next one restores our value.
				if isAfterUs := strings.HasPrefix(steps[len(steps)-1], "we"); isAfterUs && draw.IntN(2) == 0 {
					r.setByHand(now)
					steps, persons = append(steps, "a person "+now), now
				} else {
					r.sweep(t, now)
					steps = append(steps, "we "+now)
				}
			}
			files := []string{"journal"}
			if persons == "" && len(steps) == 3 { // the reports then repeat the journal
				files = append(files, r.reports...)
			}
			if got, _ := r.undo(files...); got != persons {
				t.Errorf("after %q, undo leaves %q, want %q", steps, got, persons)
			}
		})
	}
}

func TestUndoTellsOurEarlierValueFromAPersonsInFilesOfAnyOrder(t *testing.T) {
	for _, order := range []string{"journal", "0 1", "1 0", "0 0 1 1", "1 journal", "journal 1 0"} {
		for _, persons := range []string{"", "a"} {
			t.Run(order+" "+persons, func(t *testing.T) {
				r := newTeamRuns(t)
				r.sweep(t, "a")
				r.sweep(t, "b")
				if persons != "" {
					r.setByHand(persons)
				}
				files := strings.Fields(order)
				for i, name := range files {
					files[i] = map[string]string{"journal": "journal", "0": r.reports[0], "1": r.reports[1]}[name]
				}
				if got, edited := r.undo(files...); got != persons || edited != (persons != "") {
					t.Errorf("undo leaves %q, and says edited: %t", got, edited)
				}
			})
		}
	}
}

func TestAWriteThatMayNotHaveBeenMadeDoesNotHideTheOneBefore(t *testing.T) {
	r := newTeamRuns(t)
	r.sweep(t, "a")
	r.Before = func(_ context.Context, c awstest.Call) error {
		if c.Action == "ec2:CreateTags" {
			return awstest.Error("InternalError", "")
		}
		return nil
	}
	r.sweep(t, "b")
	r.Before = nil
	if got, edited := r.undo("journal"); got != "" || edited {
		t.Errorf("undo leaves %q, and says edited: %t", got, edited)
	}
}
