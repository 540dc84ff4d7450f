package coverage

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/clustertag/clustertag/cmd/clustertag/internal/words"
	"github.com/clustertag/clustertag/internal/kind"
	"github.com/clustertag/clustertag/pkg/plan"
)

// This file has the wording that the text and the page share.

// Money returns an amount in the report's currency. A plus marks one that leaves out unknown prices.
func (r *Report) Money(a Amount) string { return r.money(a, "%s%.2f%s") }

// headline is like Money, but drops the cents of a large amount.
func (r *Report) headline(a Amount) string {
	if a.Sum >= 1000 {
		return r.money(a, "%s%.0f%s")
	}
	return r.Money(a)
}

func (r *Report) money(a Amount, format string) string {
	symbol, more := "$", ""
	if r.Currency == "CNY" {
		symbol = "¥"
	}
	if a.IsUnknown() {
		return "unknown"
	} else if a.Unpriced > 0 || a.AtLeast {
		more = "+"
	}
	return words.Sprintf(format, symbol, a.Sum, more)
}

// Share returns the allocated share, rounded down so that only all of it is 100%. A star marks a
// share of only what could be read and priced. One that would mislead is not given.
func (t Totals) Share() string {
	switch isWhole := !t.Partial && t.Unpriced == 0; {
	case t.AllocatedShare == nil && isWhole:
		return "no cost"
	case t.AllocatedShare == nil, t.Unpriced >= t.Monthly.Priced:
		return "unknown"
	case t.Allocated().Priced < t.Monthly.Priced:
		return fmt.Sprintf("%.0f%%%s", min(math.Floor(*t.AllocatedShare*100+1e-9), 99), map[bool]string{false: "*"}[isWhole])
	case isWhole:
		return "100%"
	case t.Partial || t.Allocated().Unpriced < t.Unpriced:
		return "unknown"
	}
	return "100%*"
}

// Tagged says how many resources are complete.
func (t Totals) Tagged() string { return words.Sprintf("%d of %d", t.Complete, t.Resources) }

const sampleNote = "Sample prices, made up for the sample account. "

// Terms returns the note on the prices, without its word on samples.
func (p Prices) Terms() string { return strings.TrimPrefix(p.Note, sampleNote) }

// Covered says how many accounts and regions were covered.
func (s Scope) Covered() string {
	if s.RegionsCovered == s.Regions {
		return words.Count(s.Accounts, "account") + " and " + words.Count(s.Regions, "region")
	}
	return fmt.Sprintf("%d of %s and %d of %s", s.AccountsCovered, words.Count(s.Accounts, "account"), s.RegionsCovered, words.Count(s.Regions, "region"))
}

// Definition says what an unallocated resource lacks.
func (r *Report) Definition() string {
	if len(r.Labels) == 0 {
		return "A resource is unallocated if it lacks its cluster's tag, because the configuration has no cost tags."
	}
	return "A resource is unallocated if it lacks a cost tag that it should have, or has none. The cost tags are " + strings.Join(r.Labels, ", ") + "."
}

// Caveats returns a sentence for each thing that the figures leave out.
func (r *Report) Caveats() (list []string) {
	if r.Total.Unpriced > 0 {
		list = append(list, "The price of "+words.Count(r.Total.Unpriced, "billed resource")+" is unknown.")
	}
	if r.Total.AllocatedShare != nil && (r.Total.Partial || r.Total.Unpriced > 0) {
		list = append(list, "A + marks a sum, and a * a share, of only what could be read and priced.")
	}
	leftAlone := 0
	for _, f := range r.Findings {
		if ref, _ := kind.Parse(f.Resource); ref.Kind == kind.Instance && slices.Contains([]plan.Code{plan.AWSManaged, plan.Ignored, plan.ConflictingClusters}, f.Code) {
			leftAlone++
		}
	}
	if leftAlone > 0 {
		list = append(list, "Not counted, because they have opted out, name several clusters or are operated by AWS: "+words.Count(leftAlone, "instance")+", with their disks.")
	}
	if r.Scope.OtherDisks > 0 {
		list = append(list, OtherDisksNote(r.Scope.OtherDisks))
	}
	return list
}

// OtherDisksNote is the sentence for Survey.OtherDisks.
func OtherDisksNote(count int) string {
	return "Not counted, because no rule gives them to a cluster: " + words.Count(count, "disk") + " on members, kept after termination and not Kubernetes storage."
}

// GapLines returns a line for each cause of something that could not be read, with where it applies.
func GapLines(gaps []Gap) (lines []string) {
	places, causes := map[string][]string{}, []string{}
	for _, g := range gaps {
		cause := g.What() + "\x00" + g.Reason
		if places[cause] == nil {
			causes = append(causes, cause)
		}
		places[cause] = append(places[cause], g.Account+" "+g.Region)
	}
	for _, cause := range causes {
		what, reason, _ := strings.Cut(cause, "\x00")
		lines = append(lines, what+" in "+strings.Join(places[cause], ", ")+": "+reason)
	}
	return lines
}

// Where names an account and a region.
func (c Cluster) Where() string { return accountLabel(c.Account, c.AccountName) + ", " + c.Region }

// Where names an account and a region.
func (l Leftover) Where() string { return accountLabel(l.Account, l.AccountName) + ", " + l.Region }

// Label names the account.
func (a Account) Label() string { return accountLabel(a.Account, a.Name) }

func accountLabel(id, name string) string {
	if name == "" {
		return id
	}
	return name + " (" + id + ")"
}

// What names a leftover's kind and size.
func (l Leftover) What() string {
	what := strings.ReplaceAll(string(l.Type), "-", " ")
	if l.SizeGiB > 0 {
		what += words.Sprintf(", %d GiB", l.SizeGiB)
	}
	return what
}

// ShortID returns an id without the start of its ARN, which only repeats the account and region.
func ShortID(id string) string {
	if _, rest, ok := strings.Cut(id, "/"); ok && strings.HasPrefix(id, "arn:") {
		return rest
	}
	return id
}

// Why says why it is a leftover.
func (l Leftover) Why() string { return strings.ReplaceAll(l.Reason, "-", " is ") }

// Age returns the time since it was created, or "".
func (l Leftover) Age() string {
	if l.AgeDays == nil {
		return ""
	}
	return words.Count(*l.AgeDays, "day")
}

// ClaimName returns its claim, with the namespace in front; or only the namespace; or "".
func (l Leftover) ClaimName() string { return strings.Trim(l.Namespace+"/"+l.Claim, "/") }
