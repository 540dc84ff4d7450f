package state

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	maxFileSize     = 1 << 30
	maxValueSize    = 64 << 20
	maxPlaces       = 20_000
	maxBlankEntries = 10_000 // "{}," takes 3 bytes in a file, and hundreds in memory

	// The details, which are the entries in the resources' own lists, may be five times the limit of resources, and at least minDetails.
	detailsPerResource = 5
	minDetails         = 4_000_000
)

// TooLargeError means that a state has more than the limit that it was loaded with.
type TooLargeError struct{ message string }

func (e *TooLargeError) Error() string { return e.message }

// budget counts what all files of a state hold. An entry takes far more bytes in memory than in
// a file, so a limit on a file's size does not keep it from using up the memory.
type budget struct {
	limit              int
	resources, details int
}

// addResource returns an error once there are too many.
func (b *budget) addResource() error {
	b.resources++
	if b.resources > b.limit {
		return &TooLargeError{fmt.Sprintf("the state has more than the limit of %d resources", b.limit)}
	}
	return nil
}

func (b *budget) addDetail() error {
	b.details++
	if b.details > minDetails && b.details/detailsPerResource > b.limit {
		return &TooLargeError{fmt.Sprintf("the state has over %d tags, attachments and other details, which is too many for the limit of %d resources", b.details-1, b.limit)}
	}
	return nil
}

// addEntry takes in an entry of a list at a depth of the JSON.
func (b *budget) addEntry(entry any, depth int) error {
	const sectionDepth = 2
	_, isInstance := entry.(*types.Instance)
	_, isReservation := entry.(*types.Reservation)
	if isInstance || depth == sectionDepth && !isReservation {
		return b.addResource()
	}
	return b.addDetail()
}

// checkLimits sees each value of a section before it is decoded.
func (d *decoder) checkLimits(_ *jsontext.Decoder, into any) (err error) {
	d.EndRecord() // so that the limit on a record's size is one on each value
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
		err = fmt.Errorf("the file has more than the limit of %d empty entries", maxBlankEntries)
	case d.Offset() > maxFileSize:
		err = fmt.Errorf("the file is larger than the limit of %d GB", maxFileSize>>30)
	case parent == '[':
		err = d.budget.addEntry(into, d.StackDepth())
	case isText:
		err = d.budget.addDetail()
	}
	if err != nil {
		return refusal{err}
	}
	return errors.ErrUnsupported
}
