// Package input reads events, and records of what was written, in any of the
// wrappings that AWS puts around them. One bad record or file does not stop the others.
package input

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/clustertag/clustertag/pkg/event"
	"github.com/clustertag/clustertag/pkg/text"
)

// Reader reads files, folders and standard input.
type Reader text.Walker

const maxBadRecords = 1000

// stopError ends the reading of a file, where another error ends only that of a record.
type stopError struct{ error }

// record is one JSON value of a file. Its data is valid only during the visit.
type record struct {
	data      []byte
	list      string // the field whose array holds it, if any
	isWrapper bool   // it is an object whose lists have been visited; data is only its end
}

// recordReader visits the records of one file. They are top-level values, elements
// of a top-level array, or elements of a list in an object that wraps them.
type recordReader struct {
	*text.Stream
	lists []string                // the fields that hold records in a wrapper
	field func(name string) error // decodes any other field, before its object is visited
	visit func(record) error
	fail  func(error)
	bad   int

	// excuse, if set, reports whether a last line that cannot be read is no error.
	excuse func(line []byte) bool
}

// readAll reads the file to its end. start finds the next value in a line, and
// restart does so in the lines after a broken value.
func (r *recordReader) readAll(f text.File, start, restart func(line []byte) int) error {
	r.Stream = text.NewStream(f, event.MaxSize, jsontext.AllowDuplicateNames(true))
	return r.Locate(r.Each(start, func() error {
		err := r.value("", 0)
		if err == nil {
			return nil
		}
		if r.excuse != nil && r.excuse(r.LastLine()) {
			return io.EOF
		}
		err = r.reject(err)
		if err == nil {
			err = r.Seek(func(line []byte) int { return bytes.IndexByte(line, '\n') })
		}
		if err == nil {
			err = r.Seek(restart)
		}
		return err
	}))
}

// reject reports a bad record. It returns an error if the file is not to be read further.
func (r *recordReader) reject(err error) error {
	if _, stop := errors.AsType[stopError](err); stop {
		return err
	}
	r.fail(r.Locate(err))
	r.bad++
	if r.bad == maxBadRecords {
		return stopError{fmt.Errorf("gave up after %d bad records", maxBadRecords)}
	}
	return nil
}

// value reads the next value, which is the nth of its array, or the 0th outside one.
func (r *recordReader) value(list string, n int) (err error) {
	isWrapper := false
	kind, depth := r.PeekKind(), r.StackDepth()
	switch {
	case kind == '[' && depth == 0:
		return r.Elements(func(n int) error { return r.value("", n) })
	case kind == '{' && depth <= 1: // no format has a wrapper at a deeper level
		err = r.Fields(func(name string) error {
			if !slices.Contains(r.lists, name) || r.PeekKind() != '[' {
				return r.field(name)
			}
			isWrapper = true
			return r.Elements(func(n int) error { return r.value(name, n) })
		})
	default:
		_, err = r.ReadValue()
	}
	if err != nil {
		return err
	}
	err = r.visit(record{r.Record(), list, isWrapper})
	switch {
	case err == nil:
		return nil
	case n > 0:
		return r.reject(fmt.Errorf("record %d: %w", n, err))
	}
	return r.reject(err)
}
