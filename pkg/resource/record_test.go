package resource

import (
	"fmt"
	"maps"
	"testing"
)

// The value was worked out with openssl and base64, as docs/formats.md says. It is stored data, and must never change.
func TestAStoredRecordIsReadAndWritten(t *testing.T) {
	tags := Tags{"Team": "data", "kubernetes.io/cluster/prod": "owned", "Env": "theirs", RecordKey: "1:cNOfu0rECs8BQs6l"}
	want := Record{"Team": FromCluster, "kubernetes.io/cluster/prod": FromConfiguration}
	if got := tags.Own(); !maps.Equal(got, want) {
		t.Errorf("the own tags are %v, want %v", got, want)
	}
	if got := want.Text(tags); got != tags[RecordKey] {
		t.Errorf("the record is %q, want %q", got, tags[RecordKey])
	}
}

func TestInAnyDoubtATagIsSomeoneElses(t *testing.T) {
	tags := Tags{"Team": "data", "eks:cluster-name": "prod"}
	good := Record{"Team": FromGroup}.Text(tags)
	for name, record := range map[string]string{
		"cut short": good[:len(good)-1], "too long": good + "x", "no version": good[2:], "an unknown origin": "1:?" + good[3:], "a later version": "2" + good[1:],
		"another value": Record{"Team": FromGroup}.Text(Tags{"Team": "ml"}), "a key that is never written": Record{"eks:cluster-name": FromGroup}.Text(tags),
	} {
		tags[RecordKey] = record
		if own := tags.Own(); len(own) > 0 {
			t.Errorf("%s: %v are own", name, own)
		}
		if tags.HasLaterRecord() != (name == "a later version") {
			t.Errorf("%s: taken for a later version: %t", name, tags.HasLaterRecord())
		}
	}
}

func TestAFullRecordFitsEveryServiceAndHasTheClusterTags(t *testing.T) {
	tags, all := Tags{"kubernetes.io/cluster/prod": Owned, LegacyKey: "prod"}, Record{}
	for n := range 45 {
		tags[fmt.Sprint("A", n)] = "x"
	}
	for key := range tags {
		all[key] = FromConfiguration
	}
	tags[RecordKey] = all.Text(tags)
	if err := ValidateTag(RecordKey, tags[RecordKey]); err != nil || !LoadBalancer.Spec().TagText(RecordKey+tags[RecordKey]) || !FitsMetadata(RecordKey) {
		t.Errorf("AWS would refuse %q: %v", tags[RecordKey], err)
	}
	if own := tags.Own(); len(own) != 31 || !own.Has(LegacyKey) || !own.Has("kubernetes.io/cluster/prod") {
		t.Errorf("the own tags are %v", own.Keys())
	}
}
