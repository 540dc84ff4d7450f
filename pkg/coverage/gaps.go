package coverage

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/clustertag/clustertag/pkg/plan"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/text"
)

// Gap is a read in one region that was refused or failed.
type Gap struct {
	Account string        `json:"account"`
	Region  string        `json:"region"`
	Type    resource.Kind `json:"type,omitempty"` // a kind, or one of the constants; empty for the whole region
	Reason  string        `json:"reason"`
}

// What is read besides the resources.
const (
	accountTags   resource.Kind = "account-tags"
	eksCluster    resource.Kind = "eks-cluster"
	nodegroup     resource.Kind = "nodegroup"
	launchOptions resource.Kind = "launch-template"
	targets       resource.Kind = "targets"
	prices        resource.Kind = "prices"
)

var otherReads = map[resource.Kind]string{
	"": "anything", accountTags: "accounts' tags", eksCluster: "EKS clusters", nodegroup: "node groups",
	launchOptions: "launch templates", targets: "load balancers' targets", prices: "prices",
}

// What names what could not be read.
func (g Gap) What() string {
	if k := g.Type.Spec(); k != nil {
		return k.Kind.Plural()
	}
	return otherReads[g.Type]
}

func (g Gap) place() resource.Place { return resource.Place{Account: g.Account, Region: g.Region} }

// addGap records a read's problem, unless there is none or the thing only does not exist.
func (s *Survey) addGap(at resource.Place, t resource.Kind, problem *resource.Problem) {
	if problem != nil && problem.Code != resource.NotFound {
		reason, _, _ := strings.Cut(problem.Message, "; ") // the finding has the advice that follows
		s.gaps[Gap{at.Account, at.Region, t, reason}] = true
	}
}

// addGapsOf records the reads by name or id that failed.
func (s *Survey) addGapsOf(at resource.Place, inv *plan.Inventory) {
	if inv.AccountTags != nil {
		s.addGap(at, accountTags, inv.AccountTags.Unread)
	}
	for _, c := range inv.EKSClusters {
		s.addGap(at, eksCluster, c.Unread)
	}
	for _, n := range inv.Nodegroups {
		s.addGap(at, nodegroup, n.Unread)
	}
	for _, g := range inv.Groups {
		s.addGap(at, resource.Group, g.Unread)
		if g.Metadata != nil {
			s.addGap(at, launchOptions, g.Metadata.Unread)
		}
	}
	for _, f := range inv.Fleets {
		s.addGap(at, resource.Fleet, f.Unread)
		if f.Members != nil {
			s.addGap(at, resource.Instance, f.Members.Unread)
		}
	}
	for _, v := range inv.Volumes {
		s.addGap(at, resource.Volume, v.Unread)
	}
	for _, o := range inv.Owners {
		s.addGap(at, resource.Instance, o.Unread)
	}
}

// Gaps returns all that could not be read, sorted.
func (s *Survey) Gaps() []Gap {
	gaps := slices.AppendSeq([]Gap{}, maps.Keys(s.gaps))
	slices.SortFunc(gaps, func(x, y Gap) int {
		return cmp.Or(cmp.Compare(x.Account, y.Account), cmp.Compare(x.Region, y.Region), cmp.Compare(x.Type, y.Type), cmp.Compare(x.Reason, y.Reason))
	})
	return gaps
}

// Cause is the gaps that differ only in their account and region.
type Cause struct {
	What, Reason string
	Places       []string
}

// maxNamedPlaces is how many places the line of a cause names. More than that are listed further down.
const maxNamedPlaces = 2

// Causes groups gaps by their cause.
func Causes(gaps []Gap) (causes []Cause) {
	index := map[[2]string]int{}
	for _, g := range gaps {
		general := strings.NewReplacer(g.Account, "ACCOUNT", g.Region, "REGION").Replace(g.Reason)
		i, seen := index[[2]string{g.What(), general}]
		if !seen {
			i = len(causes)
			index[[2]string{g.What(), general}] = i
			causes = append(causes, Cause{What: g.What(), Reason: g.Reason})
		} else if causes[i].Reason != g.Reason {
			causes[i].Reason = general
		}
		causes[i].Places = append(causes[i].Places, g.Account+" "+g.Region)
	}
	return causes
}

// HasManyPlaces reports whether the cause's line gives only their number.
func (c Cause) HasManyPlaces() bool { return len(c.Places) > maxNamedPlaces }

func (c Cause) String() string {
	where := text.Count(len(c.Places), "place")
	if !c.HasManyPlaces() {
		where += " (" + strings.Join(c.Places, ", ") + ")"
	}
	return "Could not read " + c.What + " in " + where + ": " + c.Reason
}
