package state

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/clustertag/clustertag/pkg/text"
)

// IsField reports whether a JSON object with this top-level field is a state file.
func IsField(name string) bool {
	_, ok := reflect.TypeFor[Export]().FieldByName(name)
	return ok || name == "nodegroup" // as "aws eks describe-nodegroup" prints one
}

// Load reads state files, the .json and .json.gz files in folders, and stdin for the path "-". It returns an Account
// for each account and region that they name; each has the list prices of all. notice gets each file in a folder
// that is passed over. The error is a *TooLargeError as soon as more than limit resources are read.
func Load(ctx context.Context, limit int, stdin io.Reader, notice func(string), paths ...string) ([]*Account, error) {
	places, err := readPlaces(ctx, limit, stdin, notice, paths)
	if err != nil {
		return nil, fmt.Errorf("cannot read the state: %w", err)
	}
	accounts := make([]*Account, len(places))
	for i, p := range places {
		p.ids = nil // frees the memory for the account's own index
		accounts[i], err = New(p.state)
		if err != nil {
			return nil, err
		}
	}
	return accounts, nil
}

func readPlaces(ctx context.Context, limit int, stdin io.Reader, notice func(string), paths []string) (all parts, err error) {
	counted := &budget{limit: limit}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	text.Walker{Stdin: stdin, Fail: stop, Notice: notice, HiddenFolders: true}.Walk(ctx, paths, []string{".json", ".json.gz"}, func(f text.File) error {
		d := newDecoder(f, counted)
		err := d.Each(text.FirstNonSpace, func() error {
			object, err := d.object()
			if err != nil {
				return err
			}
			return all.add(object, f.Name)
		})
		if errors.Is(err, errNotState) && f.InFolder && !d.hasSection {
			notice("passing over " + f.Name + ": not a state file")
			return nil
		}
		return d.Locate(err)
	})
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case len(all) == 0:
		return nil, fmt.Errorf("%s has no state file", strings.Join(paths, ", "))
	}
	return all.byPlace()
}

var errNotState = errors.New("not a state file: want an object with Reservations, Volumes, AutoScalingGroups, Fleets or the like; " + text.JSONAdvice)

// decoder reads one file, a value at a time, so that the first fault ends the reading.
type decoder struct {
	*text.Stream
	hasSection bool
	hooks      json.Options

	ids      positions // those of the current object
	checking any       // points to the entry that checkID is decoding

	budget    *budget
	lastEntry any // points to the list entry that was started last
	blanks    int // entries that had no field that is read
}

// refusal is a hook's own error, which the JSON library wraps.
type refusal struct{ error }

func newDecoder(f text.File, counted *budget) *decoder {
	d := &decoder{Stream: text.NewStream(f, maxValueSize), budget: counted}
	d.Columns = true
	// Each value goes to the hooks in this order. A hook passes a value on by returning errors.ErrUnsupported.
	d.hooks = json.WithUnmarshalers(json.JoinUnmarshalers(
		json.UnmarshalFromFunc(d.checkID), json.UnmarshalFromFunc(d.checkLimits), json.UnmarshalFromFunc(readDate),
	))
	return d
}

// object reads one top-level object.
func (d *decoder) object() (*part, error) {
	if d.PeekKind() != '{' {
		_, err := d.ReadToken()
		return nil, cmp.Or(err, errNotState)
	}
	d.ids = positions{}
	var s, singles State // singles is apart, because decoding a list replaces it
	// Other AWS output has these fields too, of any type, so they are checked only beside a section.
	header, fields, sections := map[string]jsontext.Value{}, 0, 0
	err := d.Fields(func(name string) error {
		fields++
		var into any
		switch {
		case name == "version":
			d.EndRecord() // so that an error points here
			fallthrough
		case name == "Account" || name == "Region" || name == "clusters":
			value, err := d.ReadValue()
			header[name] = value.Clone()
			return err
		case name == "cluster" && d.PeekKind() == '{': // as "aws eks describe-cluster" prints one
			singles.DescribedClusters = make([]ExportedCluster, 1)
			into = &singles.DescribedClusters[0]
		case name == "nodegroup":
			singles.Nodegroups = make([]ExportedNodegroup, 1)
			into = &singles.Nodegroups[0]
		case IsField(name):
			into = reflect.ValueOf(&s.Export).Elem().FieldByName(name).Addr().Interface()
		case d.PeekKind() == '[': // by element, as the list may be too large to hold
			return d.Elements(func(int) error { return d.SkipValue() })
		default:
			return d.SkipValue()
		}
		sections++
		d.hasSection = true
		if err := checkVersion(header["version"]); err != nil {
			return err
		}
		return d.section(name, into)
	})
	// This is what "aws eks list-clusters" prints. Beside other fields it is another program's list, or one page of a longer list.
	var names []string
	if (fields == 1 || sections > 0) && json.Unmarshal(header["clusters"], &names) == nil && names != nil {
		singles.ClusterNames, d.hasSection = names, true
		sections++
		for range names {
			err = cmp.Or(err, d.budget.addResource())
		}
	}
	if err == nil && fields > 0 && sections == 0 {
		return nil, errNotState
	}
	for name, field := range map[string]*string{"Account": &s.Account, "Region": &s.Region} {
		if header[name] != nil && json.Unmarshal(header[name], field) != nil {
			err = cmp.Or(err, fmt.Errorf("/%s is not a string", name))
		}
	}
	s.add(&singles)
	return &part{state: s, ids: d.ids}, cmp.Or(err, checkVersion(header["version"]))
}

func checkVersion(version jsontext.Value) error {
	if v := string(version); v != "" && v != "0" && v != "1" && v != "null" {
		return fmt.Errorf("unknown version %.20s; this clustertag reads version 1", v)
	}
	return nil
}

func (d *decoder) section(name string, into any) error {
	if name == "nodegroup" || name == "cluster" { // checkLimits counts only the entries of lists
		if err := d.budget.addResource(); err != nil {
			return err
		}
	}
	err := json.UnmarshalDecode(&d.Decoder, into, d.hooks)
	if refused, ok := errors.AsType[refusal](err); ok {
		return refused.error
	}
	if wrong, ok := errors.AsType[*json.SemanticError](err); ok {
		return fmt.Errorf("%s is not what the AWS CLI prints there", wrong.JSONPointer)
	}
	return err
}

// checkID decodes an entry that must have an id of its own, and checks that it has.
func (d *decoder) checkID(dec *jsontext.Decoder, into any) error {
	if !hasID(into) || into == d.checking {
		return errors.ErrUnsupported
	}
	d.checking = into // as the next line calls the hooks again
	if err := json.UnmarshalDecode(dec, into); err != nil {
		return err
	}
	if err := d.ids.add(into); err != nil {
		return refusal{err}
	}
	return nil
}

// readDate reads RFC 3339, also with a space as Python prints it, and seconds since 1970 as
// version 1 of the AWS CLI does. It leaves out any other date, as no rule reads one.
func readDate(dec *jsontext.Decoder, into **time.Time) error {
	value, err := dec.ReadValue()
	if date, err := time.Parse(`"`+time.RFC3339+`"`, strings.Replace(string(value), " ", "T", 1)); err == nil {
		*into = &date
	} else if seconds, err := strconv.ParseFloat(string(value), 64); err == nil && seconds >= 0 && seconds < 1e11 {
		*into = aws.Time(time.UnixMilli(int64(seconds * 1000)).UTC())
	}
	return err
}
