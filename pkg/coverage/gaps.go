package coverage

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/text"
)

// Gap is a read in one region that was refused or failed.
type Gap struct {
	Account string        `json:"account"`
	Region  string        `json:"region"`
	Type    resource.Kind `json:"type,omitempty"` // a kind, or "prices"; empty for the whole region
	Reason  string        `json:"reason"`
}

// prices is the Type of a gap in the prices.
const prices resource.Kind = "prices"

var otherReads = map[resource.Kind]string{
	"": "anything", resource.AccountTags: "accounts' tags", resource.EKSCluster: "EKS clusters", resource.Nodegroup: "node groups",
	resource.Launches: "launch templates", resource.Targets: "load balancers' targets", prices: "prices",
}

// What names what could not be read.
func (g Gap) What() string {
	return cmp.Or(otherReads[g.Type], g.Type.Plural())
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
func (s *Survey) addGapsOf(inv *resource.Inventory) {
	for _, k := range []resource.Kind{resource.AccountTags, resource.EKSCluster, resource.Nodegroup, resource.Group, resource.Fleet, resource.Volume, resource.Instance} {
		for _, r := range inv.All(k) {
			s.addGap(inv.Place, k, r.Unread)
		}
	}
	for _, r := range inv.All(resource.Launches) {
		s.addGap(inv.Place, r.Kind, r.Launches.Incomplete)
	}
	for _, f := range inv.All(resource.Fleet) {
		s.addGap(inv.Place, resource.Instance, inv.Found(resource.Query{Kind: resource.Instance, By: resource.ByFleet, Value: f.ID}).Unread)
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
	general := func(g Gap) Gap {
		return Gap{Type: g.Type, Reason: strings.NewReplacer(g.Account, "ACCOUNT", g.Region, "REGION").Replace(g.Reason)}
	}
	for _, group := range report.GroupBy(gaps, general) {
		c := Cause{What: group[0].What(), Reason: group[0].Reason}
		for _, g := range group {
			c.Places = append(c.Places, g.Account+" "+g.Region)
			if g.Reason != c.Reason {
				c.Reason = general(g).Reason
			}
		}
		causes = append(causes, c)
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
