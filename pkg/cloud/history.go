package cloud

import (
	"github.com/clustertag/clustertag/internal/kind"
	"github.com/clustertag/clustertag/pkg/tags"
)

// A policy may deny everything, and searching that would cost several calls for each
// resource. So the answers are counted for each scope that a policy could deny.

const (
	refusalsToDoubt  = 3  // from then on, only probes are sent in the scope
	refusalsToGiveUp = 25 // then nothing is

	// probesForEachApply keeps a sweep's first page from deciding for all later ones.
	probesForEachApply = 5
)

// scope is a set of tags on a set of resources. A zero field stands for all.
type scope struct {
	cluster    string
	kind       *kind.Kind
	labels     bool // only labels
	key, value string
	hasValue   bool
}

// scopesOf returns the scopes that hold a tag on the resources of a cluster and kind.
// They can repeat if either of those is zero.
func scopesOf(cluster string, k *kind.Kind, key, value string) []scope {
	scopes := make([]scope, 0, 16)
	for _, c := range []string{"", cluster} {
		for _, k := range []*kind.Kind{nil, k} {
			scopes = append(scopes, scope{cluster: c, kind: k}, scope{cluster: c, kind: k, key: key},
				scope{cluster: c, kind: k, key: key, value: value, hasValue: true})
			if !tags.IsClusterTag(key) {
				scopes = append(scopes, scope{cluster: c, kind: k, labels: true})
			}
		}
	}
	return scopes
}

// tally is how the calls in a scope have fared. After one success it has no refusals for good.
type tally struct {
	accepted bool
	refusals int
	last     error
}

type history map[scope]tally

// add counts an answer. A success counts for each resource's scopes, and a refusal
// only for scopes that hold all of the call's resources. It reports whether a doubt
// has ended, either way.
func (h history) add(b *batch, err error) (doubtEnded bool) {
	owners := map[scope]bool{}
	common := scope{cluster: b.writes[0].Cluster, kind: b.writes[0].kind}
	for _, p := range b.writes {
		owners[scope{cluster: p.Cluster, kind: p.kind}] = true
		if p.Cluster != common.cluster {
			common.cluster = ""
		}
		if p.kind != common.kind {
			common.kind = nil
		}
	}
	if err != nil {
		owners = map[scope]bool{common: true}
	}
	scopes := map[scope]bool{}
	for owner := range owners {
		for key, value := range b.tags {
			for _, s := range scopesOf(owner.cluster, owner.kind, key, value) {
				scopes[s] = true
			}
		}
	}
	for s := range scopes {
		switch t := h[s]; {
		case err == nil:
			h[s], doubtEnded = tally{accepted: true}, doubtEnded || t.refusals >= refusalsToDoubt
			if !t.accepted && s.kind == nil {
				h.restartKinds(s)
			}
		case !t.accepted:
			h[s], doubtEnded = tally{refusals: t.refusals + 1, last: err}, doubtEnded || t.refusals+1 == refusalsToGiveUp
		}
	}
	return doubtEnded
}

// restartKinds forgets each kind's refusals at a scope's first success. Otherwise a node's
// instance and volume would be released apart, and take twice the calls.
func (h history) restartKinds(s scope) {
	for _, s.kind = range kind.All {
		if !h[s].accepted {
			delete(h, s)
		}
	}
}

// against returns the most refused scope of a tag on a resource, and the refusals of all its scopes.
func (h history) against(p *pending, key, value string) (worst tally, sum int) {
	for _, s := range scopesOf(p.Cluster, p.kind, key, value) {
		t := h[s]
		if sum += t.refusals; t.refusals > worst.refusals {
			worst = t
		}
	}
	return worst, sum
}

func (h history) anyAccepted() bool { return h[scope{}].accepted }

func (h history) allowMoreProbes() {
	for s, t := range h {
		t.refusals = min(t.refusals, refusalsToGiveUp-probesForEachApply)
		h[s] = t
	}
}
