package main

import (
	"cmp"
	"log"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/clustertag/clustertag/internal/awstest"
	"github.com/clustertag/clustertag/pkg/resource"
)

// runs is how often a side is run, unless it takes long.
const runs = 3

// result is one run of one side.
type result struct {
	took, cpu     time.Duration // cpu is the process's own, without the server's
	peakMB        float64       // 0 where it is not measured
	calls, writes int
	byAction      map[string]int
	untagged      int // resources that lack a tag which the account would accept
	warns         int
	handedBack    int // messages
}

// cpuRatio is how many times the other run's CPU time this run took.
func (r result) cpuRatio(other result) float64 { return r.cpu.Seconds() / other.cpu.Seconds() }

// median runs a side several times.
func median(side func() result) result {
	var results []result
	for range runs {
		results = append(results, side())
	}
	return medianOf(results)
}

// inTurns runs two sides in turns, so that a drift in the machine's speed hits both.
func inTurns(turns int, first, second func() result) (result, result) {
	var firsts, seconds []result
	for range turns {
		firsts = append(firsts, first())
		seconds = append(seconds, second())
	}
	return medianOf(firsts), medianOf(seconds)
}

// smallAndLarge runs a side that takes long once, between the runs of a small side.
func smallAndLarge(small, large func() result) (result, result) {
	before, once := small(), large()
	return medianOf([]result{before, small(), small()}), once
}

// medianOf returns the median of each time, with the highest peak and the most calls, writes and untagged resources.
func medianOf(results []result) result {
	middle := len(results) / 2
	slices.SortFunc(results, func(a, b result) int { return cmp.Compare(a.took, b.took) })
	r := results[middle]
	slices.SortFunc(results, func(a, b result) int { return cmp.Compare(a.cpu, b.cpu) })
	r.cpu = results[middle].cpu
	for _, other := range results {
		r.peakMB, r.untagged = max(r.peakMB, other.peakMB), max(r.untagged, other.untagged)
		r.calls, r.writes = max(r.calls, other.calls), max(r.writes, other.writes)
	}
	return r
}

// count runs a side on an account, and counts its calls.
func (b *bench) count(a *awstest.Account, side func() result) result {
	b.server.Accounts = map[string]*awstest.Account{awstest.AccountID: a}
	r := side()
	r.byAction, r.calls = a.Calls()
	r.writes = r.byAction["ec2:CreateTags"] + r.byAction["ec2:DeleteTags"]
	return r
}

// measure is count with a check of the tags. Afterwards each instance and volume may have gained its
// group's tags and b.labels, each interface b.labels, and nothing else. A value that is still the old one counts as untagged.
func (b *bench) measure(a *awstest.Account, side func() result) result {
	before := a.Tags()
	r := b.count(a, side)
	for id, got := range a.Tags() {
		want := b.wantedTags(id, before)
		lacksAllowed := false
		for key, value := range want {
			old, hadKey := before[id][key]
			switch {
			case !got.Has(key) && !hadKey:
				delete(want, key)
			case hadKey && old != value && got[key] == old:
				want[key] = old
			default:
				continue
			}
			lacksAllowed = lacksAllowed || b.denies == nil || !b.denies(id, key, value)
		}
		if !maps.Equal(got, want) {
			log.Fatalf("%s: %s ends up with %s, want %s", b.name, id, got, want)
		}
		if lacksAllowed {
			r.untagged++
		}
	}
	return r
}

func (b *bench) wantedTags(id string, before map[string]resource.Tags) resource.Tags {
	want := maps.Clone(before[id])
	n := awstest.NodeNumber(id)
	if n >= 0 && !strings.HasPrefix(id, "eni-") {
		group := before[awstest.InstanceID(n)][resource.GroupKey]
		maps.Copy(want, before[group])
	}
	if n >= 0 && b.labels != nil {
		maps.Copy(want, b.labels(n))
	}
	return want
}
