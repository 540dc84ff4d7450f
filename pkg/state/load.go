package state

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/clustertag/clustertag/pkg/cloud"
	"github.com/clustertag/clustertag/pkg/text"
)

// IsField reports whether a JSON object with this top-level field is a state file.
func IsField(name string) bool {
	_, ok := reflect.TypeFor[cloud.Export]().FieldByName(name)
	return ok || name == "nodegroup" // as "aws eks describe-nodegroup" prints one
}

// Load reads state files, and the .json and .json.gz files in folders, into one Account.
func Load(paths ...string) (*Account, error) {
	return LoadFrom(context.Background(), nil, func(string) {}, paths...)
}

// LoadFrom is Load, and reads the path "-" from stdin. notice gets each file in a folder that is passed over.
func LoadFrom(ctx context.Context, stdin io.Reader, notice func(string), paths ...string) (*Account, error) {
	all, err := readParts(ctx, math.MaxInt, stdin, notice, paths)
	var account *Account
	if err == nil {
		account, err = all.together()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the state: %w", err)
	}
	return account, nil
}

// LoadEach is LoadFrom, but files of different accounts or regions stay apart, each in an Account that has
// the prices of all. It returns a *TooLargeError as soon as it has read more than limit resources.
func LoadEach(ctx context.Context, limit int, stdin io.Reader, notice func(string), paths ...string) ([]*Account, error) {
	all, err := readParts(ctx, limit, stdin, notice, paths)
	accounts := make([]*Account, 1)
	switch {
	case err != nil:
	case all.areOfSeveralPlaces():
		accounts, err = all.apart()
	default:
		accounts[0], err = all.together()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the state: %w", err)
	}
	return accounts, nil
}

func readParts(ctx context.Context, limit int, stdin io.Reader, notice func(string), paths []string) (all parts, err error) {
	counted := &budget{limit: limit}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	loaded := false
	text.Walker{Stdin: stdin, Fail: stop, Notice: notice, HiddenFolders: true}.Walk(ctx, paths, []string{".json", ".json.gz"}, func(f text.File) error {
		d := decoder{budget: counted, Stream: text.NewStream(f, maxValueSize)}
		d.Columns = true
		err := d.Each(text.FirstNonSpace, func() error {
			d.Account = newAccount()
			d.sections = d.all()
			if err := d.object(); err != nil {
				return err
			}
			if len(all) >= maxPlaces {
				return fmt.Errorf("the files name more than the limit of %d accounts and regions", maxPlaces)
			}
			return all.add(d.Account, f.Name)
		})
		if errors.Is(err, errNotState) && f.InFolder && !d.hasSection {
			notice("passing over " + f.Name + ": not a state file")
			return nil
		}
		loaded = true
		return d.Locate(err)
	})
	if !loaded && len(paths) > 0 {
		stop(fmt.Errorf("%s has no state file", strings.Join(paths, ", ")))
	}
	return all, context.Cause(ctx)
}

var errNotState = errors.New("not a state file: want an object with Reservations, Volumes, AutoScalingGroups, Fleets or the like; " + text.JSONAdvice)

// decoder reads one object of a file into an account, a value at a time.
type decoder struct {
	*Account
	*text.Stream
	sections   []section
	budget     *budget
	hasSection bool
	fault      error // the cause, if beforeValue stopped the decoding
	lastEntry  any   // points to the list entry that was started last
	blanks     int   // entries that had no field that is read
}

func (d *decoder) object() error {
	if d.PeekKind() != '{' {
		_, err := d.ReadToken()
		return cmp.Or(err, errNotState)
	}
	var s State
	// Other AWS output has these fields too, of any type, so they are checked only beside a section.
	header, fields, sections := map[string]jsontext.Value{}, 0, 0
	err := d.Fields(func(name string) error {
		fields++
		switch {
		case name == "version":
			d.EndRecord() // so that an error points here
			fallthrough
		case name == "Account" || name == "Region":
			value, err := d.ReadValue()
			header[name] = value.Clone()
			return err
		case name == "cluster" && d.PeekKind() == '{': // as "aws eks describe-cluster" prints one
		case !IsField(name) && d.PeekKind() == '[': // by element, as the list may be too large to hold
			return d.Elements(func(int) error { return d.SkipValue() })
		case !IsField(name):
			return d.SkipValue()
		}
		sections, d.hasSection = sections+1, true
		if err := checkVersion(header["version"]); err != nil {
			return err
		}
		return d.section(name, &s.Export)
	})
	if err == nil && fields > 0 && sections == 0 {
		return errNotState
	}
	for name, field := range map[string]*string{"Account": &s.Account, "Region": &s.Region} {
		if header[name] != nil && json.Unmarshal(header[name], field) != nil {
			err = cmp.Or(err, fmt.Errorf("/%s is not a string", name))
		}
	}
	d.addUnindexed(s)
	return cmp.Or(err, checkVersion(header["version"]))
}

func checkVersion(version jsontext.Value) error {
	if v := string(version); v != "" && v != "0" && v != "1" && v != "null" {
		return fmt.Errorf("unknown version %.20s; this clustertag reads version 1", v)
	}
	return nil
}

func (d *decoder) section(name string, e *cloud.Export) error {
	var into any
	var cluster cloud.ExportedCluster
	if name == "nodegroup" || name == "cluster" {
		if err := d.budget.addResource(); err != nil {
			return err
		}
	}
	switch name {
	case "nodegroup":
		d.state.Nodegroups = append(d.state.Nodegroups, cloud.ExportedNodegroup{})
		into = &d.state.Nodegroups[len(d.state.Nodegroups)-1]
	case "cluster":
		into = &cluster
	default:
		into = reflect.ValueOf(e).Elem().FieldByName(name).Addr().Interface()
	}
	err := json.UnmarshalDecode(&d.Decoder, into, json.WithUnmarshalers(json.UnmarshalFromFunc(d.beforeValue)))
	if wrong, ok := errors.AsType[*json.SemanticError](err); ok {
		return cmp.Or(d.fault, fmt.Errorf("%s is not what the AWS CLI prints there", wrong.JSONPointer))
	}
	if err == nil && name == "cluster" {
		return d.clusters.insert(&cluster)
	}
	return err
}

// beforeValue sees each value of a section. It leaves most to the JSON library, by returning ErrUnsupported.
func (d *decoder) beforeValue(_ *jsontext.Decoder, into any) error {
	d.EndRecord()
	parent, index := d.StackIndex(d.StackDepth())
	if parent == '[' {
		if index > 0 && reflect.ValueOf(d.lastEntry).Elem().IsZero() {
			d.blanks++
		}
		d.lastEntry = into
	}
	_, isText := into.(*string) // such as a key or value among a cluster's tags
	switch {
	case d.blanks > maxBlankEntries:
		d.fault = fmt.Errorf("the file has more than the limit of %d empty entries", maxBlankEntries)
	case d.Offset() > maxFileSize:
		d.fault = fmt.Errorf("the file is larger than the limit of %d GB", maxFileSize>>30)
	case parent == '[':
		d.fault = d.budget.addEntry(into, d.StackDepth())
	case isText:
		d.fault = d.budget.addDetail()
	}
	if d.fault != nil {
		return d.fault
	}
	switch into := into.(type) {
	case **time.Time:
		value, err := d.ReadValue()
		*into = parseDate(string(value))
		return err
	case *types.Reservation:
		d.firstInstances = append(d.firstInstances, len(d.instances.list))
	case *[]types.Instance:
		*into = []types.Instance{} // so that its reservation is not blank
		return addEntries(d, d.addInstance)
	}
	for _, section := range d.sections {
		err := section.load(d, into)
		if !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
	}
	return errors.ErrUnsupported
}

// addEntries indexes each entry of a list as soon as it is read, so that the first bad one ends the file.
func addEntries[T any](d *decoder, add func(*T) error) error {
	if d.PeekKind() != '[' {
		return errors.ErrUnsupported
	}
	return d.Elements(func(int) error {
		entry := new(T)
		if err := json.UnmarshalDecode(&d.Decoder, entry); err != nil {
			return err
		}
		d.fault = add(entry)
		return d.fault
	})
}

// parseDate reads RFC 3339, also with a space as Python prints it, and seconds since 1970 as
// version 1 of the AWS CLI does. It returns nil for any other date, as no rule reads one.
func parseDate(value string) *time.Time {
	if date, err := time.Parse(`"`+time.RFC3339+`"`, strings.Replace(value, " ", "T", 1)); err == nil {
		return &date
	}
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds >= 0 && seconds < 1e11 {
		return aws.Time(time.UnixMilli(int64(seconds * 1000)).UTC())
	}
	return nil
}
