package resource

import (
	"crypto/sha256"
	"encoding/base64"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// This file has the tag that records what clustertag wrote on a resource. Its value is stored data, and docs/formats.md has the format.

// RecordKey is the key of that tag.
const RecordKey = "clustertag:written"

const (
	recordVersion = 1
	recordPrefix  = "1:"
	digestLength  = 7 // 42 bits
	entryLength   = 1 + digestLength

	// MaxRecorded is how many tags a record holds.
	MaxRecorded = (maxValue - len(recordPrefix)) / entryLength
	// EmptyRecord takes the place of a record whose tags have all been changed.
	EmptyRecord = recordPrefix
)

// Origin says where the value of an own tag comes from. It is the first letter of the tag's entry.
type Origin byte

// The origins in the configuration.
const (
	FromConfiguration Origin = 'c' // the same for the whole cluster; also that of a cluster key and the legacy key
	FromNodeRule      Origin = 'n' // a value that depends on a node's role, group, node group or tags
	FromVolumeRule    Origin = 'v' // a value that depends on a persistent volume's namespace or tags
	FromDefaultName   Origin = 'd'
)

// The origins in the chain. Each is a resource that has the value as a tag that is not own.
const (
	FromAccount   Origin = 'A'
	FromCluster   Origin = 'C'
	FromNodegroup Origin = 'N'
	FromGroup     Origin = 'G'
	FromFleet     Origin = 'F'
	FromInstance  Origin = 'I'
	FromVolume    Origin = 'V'
	FromItself    Origin = 'S' // an alias on a resource of any other kind
)

const originLetters = "cnvdACNGFIVS"

// Record has the origin of each own tag of a resource, by its key.
type Record map[string]Origin

// Has reports whether the tag is own.
func (r Record) Has(key string) bool { return r[key] != 0 }

// Keys returns the keys, sorted.
func (r Record) Keys() []string { return slices.Sorted(maps.Keys(r)) }

// Own returns the tags whose present key and value are in the record. In any doubt, a tag is someone else's.
func (s Tags) Own() Record {
	entries := entriesOf(s[RecordKey])
	if entries == "" {
		return nil
	}
	own := Record{}
	for key, value := range s {
		if origin := findEntry(entries, key, value); origin != 0 {
			own[key] = origin
		}
	}
	return own
}

// WithoutRecord returns the tags as text output shows them.
func (s Tags) WithoutRecord() Tags {
	shown := maps.Clone(s)
	delete(shown, RecordKey)
	return shown
}

// HasLaterRecord reports whether a later release has written the record, which is then left as it is.
func (s Tags) HasLaterRecord() bool {
	text, _, _ := strings.Cut(s[RecordKey], ":")
	version, err := strconv.Atoi(text)
	return err == nil && version > recordVersion
}

// Text returns the value that records the own tags among s. The cluster key and the legacy key come first, and what does not fit is left out.
func (r Record) Text(s Tags) string {
	keys := ClusterTagsFirst(r.Keys())
	text := []byte(recordPrefix)
	for _, key := range keys[:min(len(keys), MaxRecorded)] {
		text = append(append(text, byte(r[key])), digestOf(key, s[key])...)
	}
	return string(text)
}

// RecordAfter returns the record as it stands once a part of a change is written. planned is the record after the whole change.
func (s Tags) RecordAfter(written Tags, planned string) string {
	after, own := Tags{}, s.Own()
	for key := range own {
		after[key] = s[key]
	}
	maps.Copy(after, written)
	record, entries := Record{}, entriesOf(planned)
	for key, value := range after {
		if origin := findEntry(entries, key, value); origin != 0 {
			record[key] = origin
		} else if !written.Has(key) { // it waits for its new value
			record[key] = own[key]
		}
	}
	return record.Text(after)
}

// entriesOf returns a record without its version. A record that cannot be read has no entries.
func entriesOf(record string) string {
	entries, isThisVersion := strings.CutPrefix(record, recordPrefix)
	if !isThisVersion || len(entries)%entryLength != 0 {
		return ""
	}
	for i := 0; i < len(entries); i += entryLength {
		if !strings.Contains(originLetters, entries[i:i+1]) {
			return ""
		}
	}
	return entries
}

// findEntry returns the origin of a tag, or 0. A key that clustertag never writes has none, whatever the entries say.
func findEntry(entries, key, value string) Origin {
	digest := digestOf(key, value)
	for i := 0; i < len(entries); i += entryLength {
		if entries[i+1:i+entryLength] == digest && (IsClusterTag(key) || !IsReserved(key)) {
			return Origin(entries[i])
		}
	}
	return 0
}

func digestOf(key, value string) string {
	sum := sha256.Sum256([]byte(key + "\x00" + value))
	return base64.RawURLEncoding.EncodeToString(sum[:6])[:digestLength]
}
