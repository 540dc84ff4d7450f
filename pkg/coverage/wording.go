package coverage

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/clustertag/clustertag/pkg/text"
)

// This file has the wording that the text, the CSV and the page share.

// Terms are the words for what a report measures.
type Terms struct{ Title, Done, Gap, Gain string }

// Terms speaks of allocation only if the configuration has labels.
func (r *Report) Terms() Terms {
	if len(r.Labels) == 0 {
		return Terms{"Cluster tag coverage", "With cluster tag", "Without cluster tag", "Would tag"}
	}
	return Terms{"Cluster cost allocation", "Allocated", "Unallocated", "Would allocate"}
}

// Money returns an amount in the report's currency. A plus marks an amount that leaves out something unknown.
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
	}
	if a.Unpriced > 0 || a.AtLeast {
		more = "+"
	}
	return text.Sprintf(format, symbol, a.Sum, more)
}

// Share returns the allocated share. It rounds down, so 100% means that everything is allocated. A star marks a
// share of only what could be read and priced. A share that would mislead is not given.
func (t Totals) Share() string {
	mark := ""
	if t.Allocated.AtLeast || t.Unpriced > 0 {
		mark = "*"
	}
	mostlyUnpriced := t.Unpriced-t.Monthly.Snapshots >= t.Monthly.Priced
	switch {
	case t.Monthly.IsEmpty() && mark == "":
		return "no cost"
	case mostlyUnpriced, t.Unknown.Priced == t.Monthly.Priced:
		return "unknown"
	case t.Allocated.Priced < t.Monthly.Priced:
		return fmt.Sprintf("%.0f%%%s", min(math.Floor(*t.AllocatedShare*100+1e-9), 99), mark)
	case t.Allocated.AtLeast || t.Allocated.Unpriced < t.Unpriced:
		return "unknown"
	}
	return "100%" + mark
}

const sampleNote = "Sample prices, made up for the sample account. "

// WithoutSample returns the note on the prices, without its word on samples.
func (p Prices) WithoutSample() string { return strings.TrimPrefix(p.Note, sampleNote) }

// Covered says how many clusters, accounts and regions were covered.
func (r *Report) Covered() string {
	part := func(covered, all int, noun string) string {
		if covered == all {
			return text.Count(all, noun)
		}
		return text.Sprintf("%d of ", covered) + text.Count(all, noun)
	}
	clusters := 0
	for _, c := range r.Clusters {
		if c.Cluster != "" {
			clusters++
		}
	}
	s := r.Scope
	return part(s.AccountsCovered, s.Accounts, "account") + " and " + part(s.regionNamesCovered, len(s.RegionNames), "region") + ", with " + text.Count(clusters, "cluster")
}

// notes returns the sentences that say what the figures cover and mean.
func (r *Report) notes() []string {
	notes := []string{"Covered: " + r.Covered() + "."}
	if note := r.FilterNote(); note != "" {
		notes = append(notes, note)
	}
	return slices.Concat(notes, []string{r.Prices.Note, r.Definition()}, r.Caveats())
}

// FilterNote says which filters the report was made with, or returns "".
func (r *Report) FilterNote() string {
	if len(r.Scope.Filters) == 0 {
		return ""
	}
	note := "Filtered by " + strings.Join(r.Scope.Filters, "; ") + "."
	if r.Total.Resources == 0 {
		note += " The filter matched nothing."
	}
	if r.Scope.FilteredOut > 0 {
		note += " It leaves out " + text.Count(r.Scope.FilteredOut, "resource") + " of other clusters."
	}
	return note
}

// Definition says what the share is of.
func (r *Report) Definition() string {
	switch {
	case len(r.Labels) == 0:
		return "The configuration has no labels or cost tags, so this shows only whether a resource has its cluster's tag."
	case len(r.ByTag) > 0:
		return "A resource is allocated if it has an allowed value for each cost tag: " + strings.Join(r.Labels, ", ") + "."
	}
	return "A resource is unallocated if it lacks a value for a label that it should have, or has none of the labels: " + strings.Join(r.Labels, ", ") + "."
}

// Caveats returns a sentence for each thing that the figures leave out.
func (r *Report) Caveats() (list []string) {
	snapshots := r.Total.Monthly.Snapshots
	if others := r.Total.Unpriced - snapshots; others > 0 {
		list = append(list, "The price of "+text.Count(others, "billed resource")+" is unknown; the findings say why.")
	}
	if snapshots > 0 {
		list = append(list, "The price of "+text.Count(snapshots, "snapshot")+" is unknown, because only a snapshot's changes are billed.")
	}
	if r.Partial || r.Total.Unpriced > 0 {
		list = append(list, "A + marks a sum, and a * a share, of only what could be read and priced.")
	}
	if r.Scope.NotKubernetes > 0 {
		list = append(list, "Not counted, for lack of any sign of Kubernetes: "+text.Count(r.Scope.NotKubernetes, "resource")+".")
	}
	return list
}

// NoStepsNote stands in place of the steps if there are none.
func (r *Report) NoStepsNote() string {
	if r.Partial || !r.Total.Unknown.IsEmpty() {
		return "No step is known, but not everything could be read."
	}
	return "No billed resource that was counted needs a step."
}

// Concerns says which resources need a step.
func (r *Report) Concerns(s Step) string {
	if s.Unallocated.IsUnknown() {
		return text.Count(s.Resources, "resource") + " of unknown price"
	}
	return r.Money(s.Unallocated) + " on " + text.Count(s.Resources, "resource")
}

// Promise says what a step's command would do, or returns "" if it promises no amount.
func (r *Report) Promise(s Step) string {
	switch {
	case s.Monthly == nil || s.Monthly.IsUnknown():
		return ""
	case s.Monthly.Sum == s.Unallocated.Sum:
		return r.Terms().Gain + " " + r.Money(*s.Monthly) + "."
	}
	return r.Terms().Gain + " " + r.Money(*s.Monthly) + ", which includes what a sweep does without the setting."
}

// ClusterName returns a cluster's name for a reader.
func ClusterName(name string) string { return cmp.Or(name, "cluster not known") }

// Name returns the value for a reader.
func (v TagValue) Name() string {
	if v.Allowed != nil {
		return v.Value + " (not allowed)"
	}
	return cmp.Or(v.Value, "(no value)")
}

// Where names an account and a region.
func (l Location) Where() string { return accountLabel(l.Account, l.AccountName) + ", " + l.Region }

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
		what += text.Sprintf(", %d GiB", l.SizeGiB)
	}
	return what
}

// ShortID returns an id without the start of its ARN, which only repeats the account and region.
func ShortID(id string) string {
	_, rest, hasSlash := strings.Cut(id, "/")
	if hasSlash && strings.HasPrefix(id, "arn:") {
		return rest
	}
	return id
}

// Why says why the resource is a leftover.
func (l Leftover) Why() string { return strings.ReplaceAll(l.Reason, "-", " is ") }

// Age returns the time since it was created, or "".
func (l Leftover) Age() string {
	if l.AgeDays == nil {
		return ""
	}
	return text.Count(*l.AgeDays, "day")
}

// ClaimName returns its claim, with the namespace in front; or only the namespace; or "".
func (l Leftover) ClaimName() string { return strings.Trim(l.Namespace+"/"+l.Claim, "/") }
