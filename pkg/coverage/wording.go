package coverage

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/text"
)

// This file has the wording that the text, the CSV and the page share.

// Terms are the words for what a report measures.
type Terms struct{ Title, Done, Gap, Gain, NotDone string }

// Terms speaks of allocation only if the configuration has labels.
func (r *Report) Terms() Terms {
	if len(r.Labels) == 0 {
		return Terms{"Cluster tag coverage", "With cluster tag", "Without cluster tag", "Would tag", "untagged"}
	}
	return Terms{"Cluster cost allocation", "Allocated", "Unallocated", "Would allocate", "unallocated"}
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

// Share returns the allocated share. It rounds down, so 100% means that all priced spend is allocated. A star marks a
// share of only what could be read and priced.
func (t Totals) Share() string {
	isPartOfAll := t.Allocated.AtLeast || t.Unpriced > 0
	switch {
	case t.Monthly.IsEmpty() && !isPartOfAll:
		return "no cost"
	case t.AllocatedShare == nil:
		return "unknown"
	}
	share := fmt.Sprintf("%.0f%%", math.Floor(*t.AllocatedShare*100+1e-9))
	if isPartOfAll {
		share += "*"
	}
	return share
}

// What each of the two lists means.
const (
	leftoversNote = "Nothing uses these, and their cluster is gone and has nothing in use. Look before you delete, as a disk may hold the only copy of its data."
	unusedNote    = "These are idle, but may still be needed: a sleeping cluster or a nightly job may come back to its disk, and a backup is meant to outlive its cluster. This is no list to delete from."
)

// reasonWords says in a few words why a resource is on its list.
var reasonWords = map[string]string{
	reasonLeftover: "cluster is gone", reasonReferenced: "named in a rule", reasonUnattached: "unattached",
	resource.BackupSnapshot: "a backup", resource.ImageSnapshot: "part of an image", resource.CopiedSnapshot: "a copy",
}

// LeftoversCaveat says why the leftovers may not be all, or returns "".
func (r *Report) LeftoversCaveat() string {
	if !slices.ContainsFunc(r.Clusters, func(c Cluster) bool { return c.Status == statusUnknown }) {
		return ""
	}
	return "A cluster whose status is unknown has no leftovers, as it may be in use where nothing could be read. " +
		"Mend those reads, or leave out with --regions the regions that you do not use."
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
	if slices.ContainsFunc(r.Scope.Unread, func(g Gap) bool { return g.Type == prices }) {
		list = append(list, "There is no share where prices could not be read.")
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
	if s.Price.IsUnknown() {
		return text.Count(s.Resources, "resource") + " of unknown price"
	}
	return r.Money(s.Price) + " on " + text.Count(s.Resources, "resource")
}

// Promise says what a step's command would do, or returns "" if it promises no amount.
func (r *Report) Promise(s Step) string {
	var sentences []string
	switch {
	case s.Monthly == nil || s.Monthly.Priced == 0:
	case s.Monthly.Sum == s.Unallocated.Sum:
		sentences = append(sentences, r.Terms().Gain+" "+r.Money(*s.Monthly)+".")
	default:
		sentences = append(sentences, r.Terms().Gain+" "+r.Money(*s.Monthly)+", which includes what a sweep does without the setting.")
	}
	if s.Moved != nil && s.Moved.Priced > 0 {
		sentences = append(sentences, "Would move "+r.Money(*s.Moved)+" to another value.")
	}
	return strings.Join(sentences, " ")
}

// ClusterName returns a cluster's name for a reader.
func ClusterName(name string) string { return cmp.Or(quoteIfUnclear(name), "cluster not known") }

// Name returns the value for a reader.
func (v TagValue) Name() string {
	switch {
	case v.Unread:
		return "(not read)"
	case v.Allowed != nil:
		return quoteIfUnclear(v.Value) + " (not allowed)"
	}
	return cmp.Or(quoteIfUnclear(v.Value), "(no value)")
}

// quoteIfUnclear quotes a value that could pass for another: by its spaces, or as one of our own words in brackets.
func quoteIfUnclear(value string) string {
	if strings.Join(strings.Fields(value), " ") != value || strings.HasPrefix(value, "(") || strings.HasPrefix(value, `"`) {
		return strconv.Quote(value)
	}
	return value
}

// Where names an account and a region.
func (l Location) Where() string { return accountLabel(l.Account, l.AccountName) + ", " + l.Region }

// Label names the account.
func (a Account) Label() string { return accountLabel(a.Account, a.Name) }

// Status says if the account could not be read, or returns "".
func (a Account) Status() string {
	if a.Unread {
		return "could not be read"
	}
	return ""
}

func accountLabel(id, name string) string {
	if name == "" {
		return id
	}
	return name + " (" + id + ")"
}

// What names the resource's kind and size.
func (l Idle) What() string {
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

// Why says why the resource is on its list.
func (l Idle) Why() string { return reasonWords[l.Reason] }

// ClaimName returns its claim, with the namespace in front; or only the namespace; or "".
func (l Idle) ClaimName() string { return strings.Trim(l.Namespace+"/"+l.Claim, "/") }
