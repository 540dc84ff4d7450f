// Package input reads events, and records of what was written, in any of the
// wrappings that AWS puts around them. One bad record or file does not stop the others.
package input

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/clustertag/clustertag/pkg/event"
	"github.com/clustertag/clustertag/pkg/text"
)

// Reader reads files, folders and standard input.
type Reader struct {
	Stdin        io.Reader
	Fail         func(error) // gets each error; the reading goes on
	Notice       func(string)
	IsStateField func(name string) bool // tells a state file from events, by a field at its top
}

// walk calls read with each file, and with the file's start, which tells CSV from JSON.
func (r Reader) walk(ctx context.Context, paths, suffixes []string, read func(file text.File, head []byte) error) {
	text.Walker{Stdin: r.Stdin, Fail: r.Fail, Notice: r.Notice}.Walk(ctx, paths, suffixes, func(file text.File) error {
		buffered := bufio.NewReader(file.Reader)
		head, _ := buffered.Peek(1024) // the next read gets the error again
		file.Reader = buffered
		return read(file, head)
	})
}

const maxBadRecords = 1000

// stopError ends the reading of a file, where another error ends only that of a record.
type stopError struct{ error }

// format reads one kind of JSON object that has lists. A list can be too large to hold, so it comes an element at a time.
type format interface {
	isList(field string) bool
	readElement(list string, data []byte) error
	readField(name string) error // decodes a field that is not a list
	end() error
}

// recordReader reads the JSON values of one file, and the elements of those that are arrays. An object that
// has a list goes to its format. Any other value is a record. The data of a record is valid only during its visit.
type recordReader struct {
	*text.Stream
	formatOf func(firstField string) format
	visit    func(record []byte) error
	fail     func(error)
	bad      int

	// excuse, if set, reports whether a line that cannot be read is no error.
	excuse func(line []byte, isLast bool) bool
}

// readAll reads the file to its end. start finds the next value in a line, and
// restart does so in the lines after a broken value.
func (r *recordReader) readAll(f text.File, start, restart func(line []byte) int) error {
	r.Stream = text.NewStream(f, event.MaxSize, jsontext.AllowDuplicateNames(true))
	return r.Locate(r.Each(start, func() error {
		err := r.readValue(0)
		if err == nil {
			return nil
		}
		if r.isExcused(err) {
			err = nil
		} else {
			err = r.reject(0, err)
		}
		if err == nil {
			err = r.Seek(func(line []byte) int { return bytes.IndexByte(line, '\n') })
		}
		if err == nil {
			err = r.Seek(restart)
		}
		return err
	}))
}

// isExcused asks excuse about a broken value, if that is a line of its own: the file ends after the line, or the next line starts an object.
func (r *recordReader) isExcused(err error) bool {
	if _, stop := errors.AsType[stopError](err); stop || r.excuse == nil {
		return false
	}
	line, after := r.FirstLine()
	isLast := text.FirstNonSpace(after) < 0
	return (isLast || bytes.TrimLeft(after, "\r\n")[0] == '{') && r.excuse(line, isLast)
}

// readValue reads the nth element of a top-level array or, if n is 0, a top-level value.
func (r *recordReader) readValue(n int) error {
	switch kind := r.PeekKind(); {
	case kind == '[' && n == 0:
		return r.Elements(r.readValue)
	case kind == '{':
		return r.readObject(n)
	}
	if _, err := r.ReadValue(); err != nil {
		return err
	}
	return r.reject(n, r.visit(r.Record()))
}

func (r *recordReader) readObject(n int) error {
	var object format
	hasList := false
	err := r.Fields(func(name string) error {
		if object == nil {
			object = r.formatOf(name)
		}
		if !object.isList(name) || r.PeekKind() != '[' {
			return object.readField(name)
		}
		hasList = true
		return r.Elements(func(n int) error {
			if _, err := r.ReadValue(); err != nil {
				return err
			}
			return r.reject(n, object.readElement(name, r.Record()))
		})
	})
	switch {
	case err != nil:
		return err
	case hasList:
		return r.reject(n, object.end())
	}
	return r.reject(n, r.visit(r.Record()))
}

// reject reports the error of the nth record, if it has one. It returns an error if the file is not to be read further.
func (r *recordReader) reject(n int, err error) error {
	if err == nil {
		return nil
	}
	if n > 0 {
		err = fmt.Errorf("record %d: %w", n, err)
	}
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

func braceInFirstColumn(line []byte) int { return bytes.IndexByte(line[:1], '{') }

// unwrap returns the text that a record holds in the first of some fields that it has, or "".
// A record that is a string, as the AWS CLI's --query prints it, is its own text.
func unwrap(record []byte, fields ...string) (content string) {
	var object map[string]json.RawMessage
	if json.Unmarshal(record, &object) != nil {
		_ = json.Unmarshal(record, &content) // any other value holds no text
		return content
	}
	for _, name := range fields {
		if value, ok := object[name]; ok {
			if json.Unmarshal(value, &content) != nil {
				return string(value) // Logs Insights exports a JSON message as an object
			}
			return content
		}
	}
	return ""
}
