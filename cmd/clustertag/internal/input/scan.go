package input

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/clustertag/clustertag/pkg/event"
)

// maxBad is how many bad records a file may have before it is given up.
const maxBad = 1000

// record is one JSON value of a file. Its data is valid only during the visit.
type record struct {
	data    []byte
	list    string // the field whose array holds it, if any
	wrapper bool   // it is what remains of an object whose arrays were visited
}

// treatment says what to do about a field of an object.
type treatment int

const (
	plain    treatment = iota
	streamed           // an array, whose elements are visited one by one
	foreign            // the file is of another kind; stop reading
)

// scanner streams the JSON values of one file: one or many, alone or in arrays.
type scanner struct {
	name     string
	prefixed bool // lines may have text before their JSON, or no JSON at all
	field    func(name string) treatment
	visit    func(record) error
	fail     func(error)

	tape         tape
	dec          *jsontext.Decoder
	base         int64 // the offset at which dec began
	values, bad  int
	foreignField string
}

var errStop = errors.New("stop")

// scan reads to the end. After a broken value it goes on with the next line
// that starts one.
func (s *scanner) scan(r io.Reader) {
	s.tape, s.dec = tape{src: r}, new(jsontext.Decoder)
	for broken := false; ; {
		found, err := s.seek(broken)
		if !found {
			if err == nil && !errors.Is(s.tape.err, io.EOF) {
				err = s.tape.err
			}
			if err != nil {
				s.fail(fmt.Errorf("%s: %w", s.name, err))
			}
			return
		}
		s.base = s.tape.offset
		s.dec.Reset(&s.tape, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
		s.values++
		err = s.value("", 0, 0)
		if broken = err != nil; !broken {
			s.tape.mark(s.here())
		} else if errors.Is(err, errStop) || s.reject(s.describe(err)) != nil {
			return
		}
	}
}

func (s *scanner) here() int64 { return s.base + s.dec.InputOffset() }

func (s *scanner) seek(broken bool) (bool, error) {
	if broken {
		next := []byte("\n{")
		if s.prefixed {
			next = next[:1]
		}
		if found, err := s.tape.seek(func(ahead []byte) bool { return bytes.HasPrefix(ahead, next) }); !found {
			return false, err
		}
	}
	const space = " \t\r\n"
	return s.tape.seek(func(ahead []byte) bool {
		if !s.prefixed {
			return ahead[0] != ' ' && ahead[0] != '\t' && ahead[0] != '\r' && ahead[0] != '\n'
		}
		if ahead[0] != '{' && ahead[0] != '[' {
			return false
		}
		inside := bytes.TrimLeft(ahead[1:], space)
		return len(inside) == 0 || inside[0] == '"' || ahead[0] == '[' && inside[0] == '{'
	})
}

func (s *scanner) describe(err error) error {
	line, _ := s.tape.position(s.tape.offset)
	syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case errors.Is(err, errTooLarge):
		return fmt.Errorf("%s:%d: %w", s.name, line, errTooLarge)
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return fmt.Errorf("%s:%d: the file is truncated: it ends inside a JSON value", s.name, line)
	case isSyntax:
		at, column := s.tape.position(s.base + syntax.ByteOffset)
		if at != line {
			return fmt.Errorf("%s:%d:%d: not valid JSON, in the record from line %d: %w", s.name, at, column, line, syntax.Err)
		}
		return fmt.Errorf("%s:%d:%d: not valid JSON: %w", s.name, at, column, syntax.Err)
	}
	return fmt.Errorf("%s:%d: %w", s.name, line, err)
}

// reject reports a bad record, and returns errStop once there are too many.
func (s *scanner) reject(err error) error {
	s.fail(err)
	if s.bad++; s.bad < maxBad {
		return nil
	}
	s.fail(fmt.Errorf("%s: gave up after %d bad records", s.name, maxBad))
	return errStop
}

// value reads the next value, the nth of its array. Objects and arrays are
// entered only near the top: no format wraps its records more deeply.
func (s *scanner) value(list string, n, depth int) error {
	var r record
	var err error
	line := 0
	switch kind := s.dec.PeekKind(); {
	case kind == '[' && depth == 0:
		return s.array("", 1)
	case kind == '{' && depth <= 1:
		r, line, err = s.object(depth)
	default:
		if r.data, err = s.dec.ReadValue(); err == nil {
			s.tape.mark(s.here() - int64(len(r.data)))
			line = s.tape.line + 1
		}
	}
	if err != nil {
		return err
	}
	r.list = list
	switch err := s.visit(r); {
	case err == nil || errors.Is(err, errStop):
		return err
	case n > 0:
		return s.reject(fmt.Errorf("%s:%d: record %d: %w", s.name, line, n, err))
	default:
		return s.reject(fmt.Errorf("%s:%d: %w", s.name, line, err))
	}
}

func (s *scanner) array(list string, depth int) error {
	if _, err := s.dec.ReadToken(); err != nil {
		return err
	}
	for n := 1; s.dec.PeekKind() != ']'; n++ {
		if err := s.value(list, n, depth); err != nil {
			return err
		}
		s.tape.mark(s.here())
	}
	_, err := s.dec.ReadToken()
	return err
}

func (s *scanner) object(depth int) (r record, line int, err error) {
	if _, err := s.dec.ReadToken(); err != nil {
		return r, 0, err
	}
	s.tape.mark(s.here() - 1)
	line, r.data = s.tape.line+1, []byte("{")
	for s.dec.PeekKind() != '}' {
		token, err := s.dec.ReadToken()
		if err != nil {
			return r, line, err
		}
		name := token.String()
		switch treat := s.field(name); {
		case treat == foreign && depth == 0:
			s.foreignField = name
			return r, line, errStop
		case treat == streamed && s.dec.PeekKind() == '[':
			r.wrapper, err = true, s.array(name, 2)
		default:
			err = s.copyField(&r, name)
		}
		if err != nil {
			return r, line, err
		}
	}
	_, err = s.dec.ReadToken()
	r.data = append(bytes.TrimSuffix(r.data, []byte(",")), '}')
	return r, line, err
}

func (s *scanner) copyField(r *record, name string) error {
	value, err := s.dec.ReadValue()
	if err != nil {
		return err
	}
	r.data, _ = jsontext.AppendQuote(r.data, name) // a name that is not UTF-8 is none that is looked for
	if r.data = append(append(append(r.data, ':'), value...), ','); len(r.data) > event.MaxSize {
		return errTooLarge
	}
	return nil
}
