package state

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func zipped(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return b.String()
}

func mustLoad(t *testing.T, text string) *Account {
	t.Helper()
	a, err := load(text)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func TestAStateLoadsTheSameHoweverItWasSaved(t *testing.T) {
	want := saved(t, mustLoad(t, sample))
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	for name, file := range map[string]string{
		"gzip": zipped(sample), "UTF-16": utf16, "gzip of UTF-16": zipped(utf16), "a byte order mark": "\ufeff" + sample,
		"CRLF": strings.ReplaceAll(sample, "\n", "\r\n"), "saved by clustertag": want,
	} {
		if got := saved(t, mustLoad(t, file)); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestATruncatedGzipFileIsNamedAsSuch(t *testing.T) {
	file := zipped(sample)
	if _, err := load(file[:len(file)/2]); err == nil || !strings.HasSuffix(err.Error(), ": the gzip file is truncated") {
		t.Errorf("got %v", err)
	}
}

func TestEachReservationKeepsItsOwnInstances(t *testing.T) {
	a := mustLoad(t, `{"Reservations": [{"Instances": [{"InstanceId": "i-1"}, {"InstanceId": "i-2"}], "OwnerId": "first"}, {}, null]}
		{"Reservations": [{"OwnerId": "last", "Instances": [{"InstanceId": "i-3"}]}]}`)
	var got []string
	for _, r := range a.State().Reservations {
		for _, i := range r.Instances {
			got = append(got, *r.OwnerId+" has "+*i.InstanceId)
		}
	}
	if want := "first has i-1, first has i-2, last has i-3"; strings.Join(got, ", ") != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestManyReservationsWithoutOtherFieldsAreNotBlank(t *testing.T) {
	mustLoad(t, `{"Reservations": [`+strings.Repeat(`{"Instances": []},`, maxBlankEntries+2)+`{}]}`)
}

func TestADateInAnySpellingLoadsAndIsKeptIfItIsUnambiguous(t *testing.T) {
	for date, want := range map[string]string{
		`"2024-02-03T04:05:06Z"`:             "2024-02-03T04:05:06Z",
		`"2024-02-03 04:05:06.789000+00:00"`: "2024-02-03T04:05:06.789Z",
		`1706933106`:                         "2024-02-03T04:05:06Z",
		`"02/03/2024 4:05 AM"`:               "",
		`"/Date(1706933106000)/"`:            "",
		`{"$date": 1706933106000}`:           "",
		`1706933106000`:                      "",
		`null`:                               "",
	} {
		out := saved(t, mustLoad(t, `{"Volumes": [{"VolumeId": "vol-1", "CreateTime": `+date+`, "Size": 8}]}`))
		if !strings.Contains(out, `"Size": 8`) || !strings.Contains(out, want) || strings.Contains(out, "CreateTime") != (want != "") {
			t.Errorf("%s: got %s, want the date %q", date, out, want)
		}
	}
}

func TestOtherOutputInAFolderIsPassedOverWithANotice(t *testing.T) {
	dir := t.TempDir()
	write := func(name, content string) string {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		return filepath.Join(dir, name)
	}
	identity := write("identity.json", `{"UserId": "x", "Account": "999999999999"}`)
	write("event.json", `{"version": "0", "Region": 7}`)
	write("names.json", `["a", "b"]`)
	write("subnets.json", `{"Subnets": [{"SubnetId": "subnet-1"}]}`)
	write("volumes.yaml", "Volumes: []")
	if _, err := loadFrom(nil, func(string) {}, dir); err == nil || !strings.Contains(err.Error(), "has no state file") {
		t.Errorf("a folder without a state gives %v", err)
	}

	if err := os.Mkdir(filepath.Join(dir, ".hidden"), 0o700); err != nil {
		t.Fatal(err)
	}
	write(".hidden/volumes.json.gz", zipped(`{"Volumes": [{"VolumeId": "vol-1"}], "NextToken": "t"}`))
	var notices []string
	a, err := loadFrom(nil, func(notice string) { notices = append(notices, notice) }, dir)
	if err != nil {
		t.Fatal(err)
	}
	if len(a.State().Volumes) != 1 || a.Home().Account != "" || len(notices) != 5 {
		t.Errorf("got %s and the notices %q", saved(t, a), notices)
	}
	if _, err := loadFrom(nil, func(string) {}, dir, identity); err == nil || !strings.Contains(err.Error(), "identity.json:1:1: not a state file") {
		t.Errorf("a file that is named by itself gives %v", err)
	}

	write("broken.json", `{"Volumes": [{"VolumeId": "vol-2"}]} {"Subnets": []}`)
	if _, err := loadFrom(nil, func(string) {}, dir); err == nil {
		t.Error("a file that was loaded in part is passed over")
	}
}

// endless is its start, and then its repeated part for ever. It counts what is read.
type endless struct {
	start, repeated string
	read            int
}

func (e *endless) Read(p []byte) (int, error) {
	if e.start == "" {
		e.start = strings.Repeat(e.repeated, 1024)
	}
	n := copy(p, e.start)
	e.start, e.read = e.start[n:], e.read+n
	return n, nil
}

func TestAnEndlessBadStateIsRefusedAtItsFirstFault(t *testing.T) {
	for _, c := range []struct {
		start, repeated, want string
	}{
		{repeated: "\x00", want: "stdin:1:1: not valid JSON"},
		{start: "[", repeated: "0,", want: "not a state file"},
		{start: `{"Volumes":[`, repeated: "{},", want: "stdin:1:13: an entry has no VolumeId"},
		{start: `{"Volumes":[`, repeated: "0,", want: "/Volumes/0 is not what"},
		{start: `{"Volumes":[`, repeated: `{"VolumeId":"v"},`, want: "listed twice"},
		{start: `{"Reservations":[{"Instances":[`, repeated: "{},", want: "has no InstanceId"},
		{start: `{"version":2,"Nodegroups":[`, repeated: `{"nodegroupName":"n"},`, want: "stdin:1:12: unknown version 2"},
		{start: `{"Volumes":[{"VolumeId":"v","Tags":[`, repeated: "{},", want: "empty entries"},
		{start: `{"Reservations":[`, repeated: "{},", want: "empty entries"},
		{start: `{"Nodegroups":[`, repeated: `{"x":1},`, want: "empty entries"},
	} {
		file := &endless{start: c.start, repeated: c.repeated}
		if _, err := loadFrom(file, nil, "-"); err == nil || !strings.Contains(err.Error(), c.want) || file.read > 200_000 {
			t.Errorf("%s%q...: got %v after %d bytes, want %q", c.start, c.repeated, err, file.read, c.want)
		}
	}
}

func TestEveryKindOfEntryCountsTowardsTheLimit(t *testing.T) {
	for _, c := range []struct{ start, entry, end string }{
		{`{"Volumes":[`, `{"VolumeId":"v%d"}`, `]}`},
		{`{"Reservations":[`, `{"Instances":[{"InstanceId":"i%d","Tags":[{"Key":"k"}]}]}`, `]}`},
		{`{"LaunchTemplateVersions":[`, `{"LaunchTemplateId":"lt%d"}`, `]}`},
		{`{"PriceList":[`, `"%d"`, `]}`},
		{``, `{"nodegroup":{"clusterName":"c%d"}}`, ``},
	} {
		var entries []string
		for n := range 100 {
			entries = append(entries, fmt.Sprintf(c.entry, n))
		}
		file := c.start + strings.Join(entries, map[bool]string{true: "\n", false: ","}[c.start == ""]) + c.end
		for limit, want := range map[int]bool{99: true, 100: false} {
			_, err := Load(t.Context(), limit, strings.NewReader(file), nil, "-")
			if _, tooLarge := errors.AsType[*TooLargeError](err); tooLarge != want || !want && err != nil {
				t.Errorf("100 of %s under a limit of %d: got %v", c.entry, limit, err)
			}
		}
	}
}

func TestDetailsAreLimitedToo(t *testing.T) {
	for limit, want := range map[int]int{1: minDetails, 1_000_000: 5_000_004} {
		b, taken := budget{limit: limit}, 0
		for b.addEntry(nil, 4) == nil {
			taken++
		}
		if taken != want {
			t.Errorf("a limit of %d takes %d details, want %d", limit, taken, want)
		}
	}
}
