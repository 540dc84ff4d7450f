package resource

import (
	"slices"
	"testing"
)

func groupListing(name string, instances ...string) *Resource {
	return &Resource{Ref: Group.Ref(name), Group: &GroupDetails{Instances: instances}}
}

func TestParentsOfGivesGroupsThenFleetsWithThoseOfTheTagsFirst(t *testing.T) {
	inv := NewInventory(Place{})
	inv.AddLaunch("f-event", "i-1")
	inv.AddLaunch("f-other", "i-2")
	inv.Add(groupListing("tag", "i-1"), groupListing("b", "i-1"), groupListing("other", "i-2"), groupListing("a", "i-1"), groupListing("b", "i-1"))
	for _, c := range []struct {
		instance     string
		owners, want []Ref
	}{
		{"i-1", []Ref{Fleet.Ref("f-tag"), Group.Ref("tag")}, []Ref{Group.Ref("tag"), Group.Ref("a"), Group.Ref("b"), Fleet.Ref("f-tag"), Fleet.Ref("f-event")}},
		{"i-2", nil, []Ref{Group.Ref("other"), Fleet.Ref("f-other")}},
		{"i-3", []Ref{Group.Ref("not read")}, []Ref{Group.Ref("not read")}},
		{"i-4", nil, nil},
	} {
		if got := inv.ParentsOf(&Resource{Ref: Instance.Ref(c.instance), Owners: c.owners}); !slices.Equal(got, c.want) {
			t.Errorf("%s has the parents %v, want %v", c.instance, got, c.want)
		}
	}
}

func TestOnlyOfAListedKindIsAnAbsentResourceGone(t *testing.T) {
	inv, present, absent := NewInventory(Place{}), &Resource{Ref: Volume.Ref("vol-1")}, Volume.Ref("vol-2")
	inv.Add(present)
	if inv.Get(absent) != nil || inv.Has(absent.Query()) {
		t.Errorf("before the listing, %s is known", absent)
	}
	inv.MarkListed(Volume)
	if r := inv.Get(absent); r == nil || r.Ref != absent || !r.IsGone() || !inv.Has(absent.Query()) {
		t.Errorf("after the listing, %s is %+v, want it gone", absent, r)
	}
	if all := inv.All(Volume); inv.Get(present.Ref) != present || !slices.Equal(all, []*Resource{present}) {
		t.Errorf("the volumes are %v, want only %s", RefsOf(all), present)
	}
	if r := inv.Get(Snapshot.Ref("snap-1")); r != nil {
		t.Errorf("a resource of another kind is %+v, want it unknown", r)
	}
}

func TestWithAncestorsOnlySharesTheAncestorsAndNothingElse(t *testing.T) {
	first := NewInventory(Place{"111122223333", "eu-west-1"})
	instance := &Resource{Ref: Instance.Ref("i-1")}
	ancestors := []*Resource{groupListing("g", "i-1"), {Ref: Fleet.Ref("f")}, {Ref: Nodegroup.Ref("a/pool")}, {Ref: EKSCluster.Ref("a")}, {Ref: Launches.Ref("g")}}
	first.Add(instance)
	first.Add(ancestors...)
	first.AddLaunch("f", "i-1")
	first.MarkListed(Instance)

	second := first.WithAncestorsOnly()
	if second.Place != first.Place {
		t.Errorf("the place is %v, want %v", second.Place, first.Place)
	}
	for _, r := range ancestors {
		if second.Get(r.Ref) != r {
			t.Errorf("%s is not shared", r)
		}
	}
	if got, want := second.ParentsOf(instance), []Ref{Group.Ref("g"), Fleet.Ref("f")}; !slices.Equal(got, want) {
		t.Errorf("the parents are %v, want %v", got, want)
	}
	if r := second.Get(instance.Ref); r != nil {
		t.Errorf("the instance is %+v, want it unknown", r)
	}

	later := groupListing("later")
	second.Add(later, instance.Missing())
	if first.Get(later.Ref) != later {
		t.Error("a group that is read into the second inventory is not in the first")
	}
	if first.Get(instance.Ref) != instance {
		t.Error("an instance that is read into the second inventory replaces that of the first")
	}
}
