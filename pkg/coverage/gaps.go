package coverage

import (
	"cmp"
	"maps"
	"regexp"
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
		s.gaps[Gap{at.Account, at.Region, t, withoutAdvice(problem.Message)}] = true
	}
}

func withoutAdvice(message string) string {
	reason, _, _ := strings.Cut(message, "; ")
	return reason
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

// Cause is what could not be read for one reason, and where.
type Cause struct {
	What, Reason string
	Places       []string
}

// maxNamedPlaces is how many places the line of a cause names. More than that are listed further down.
const maxNamedPlaces = 2

// Causes groups gaps by their cause, which may name the account and region that it is in.
func Causes(gaps []Gap) (causes []Cause) {
	general := func(c localCause) [2]string {
		return [2]string{c.what, strings.NewReplacer(c.Account, "ACCOUNT", c.Region, "REGION").Replace(c.reason)}
	}
	for _, group := range report.GroupBy(localCauses(gaps), general) {
		c := Cause{What: group[0].what, Reason: group[0].reason}
		for _, local := range group {
			c.Places = append(c.Places, local.Account+" "+local.Region)
			if local.reason != c.Reason {
				c.Reason = general(local)[1]
			}
		}
		causes = append(causes, c)
	}
	return causes
}

// localCause is a cause in one place.
type localCause struct {
	resource.Place
	what, reason string
}

// actionAndOutcome splits a reason such as "ec2:DescribeVolumes is denied".
var actionAndOutcome = regexp.MustCompile(`(?s)^(\w+:\w+ )?(.*)`)

// localCauses joins the reads of one place that ended in the same way, such as ten that are denied.
func localCauses(gaps []Gap) (causes []localCause) {
	byOutcome := func(g Gap) localCause {
		return localCause{Place: g.place(), reason: actionAndOutcome.FindStringSubmatch(g.Reason)[2]}
	}
	for _, alike := range report.GroupBy(gaps, byOutcome) {
		what, actions := set{}, set{}
		for _, g := range alike {
			what.add(g.What())
			actions.add(strings.Fields(actionAndOutcome.FindStringSubmatch(g.Reason)[1])...)
		}
		c := localCause{alike[0].place(), nameList(what.sorted()), alike[0].Reason}
		names := actions.sorted()
		if !slices.ContainsFunc(resource.Tagged, func(k *resource.Spec) bool { return !what[k.Kind.Plural()] }) {
			c.what = otherReads[""]
			if len(names) > 1 {
				names = []string{names[0], text.Count(len(names)-1, "other read")}
			}
		}
		if len(names) > 1 {
			c.reason = nameList(names) + " " + strings.Replace(byOutcome(alike[0]).reason, "is denied", "are denied", 1)
		}
		causes = append(causes, c)
	}
	return causes
}

// findingsBesideCauses leaves out the findings on a whole account's lists, as the warnings have those.
func (r *Report) findingsBesideCauses() []report.Finding {
	inWarnings := map[Gap]bool{}
	for _, g := range r.Scope.Unread {
		inWarnings[Gap{Account: g.Account, Region: g.Region, Reason: g.Reason}] = g.Type != "" // the finding on a role says how to mend it
	}
	return slices.DeleteFunc(slices.Clone(r.Findings), func(f report.Finding) bool {
		return f.Resource == f.Account && inWarnings[Gap{Account: f.Account, Region: f.Region, Reason: withoutAdvice(f.Message)}]
	})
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
