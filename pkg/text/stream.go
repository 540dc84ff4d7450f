package text

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// JSONAdvice is for a file that is not JSON at all.
const JSONAdvice = `make it with --output json, and save it as UTF-8, or as UTF-16 with a byte order mark`

// ErrEmpty means that a file has no JSON value.
var ErrEmpty = errors.New("the file is empty")

// Stream decodes the JSON values in a file a record at a time. It refuses invalid UTF-8.
type Stream struct {
	jsontext.Decoder
	Columns bool // every error gives a column, not only a syntax error
	name    string
	options []jsontext.Options
	lines   lineReader
	start   int64 // where in the file the decoder started
}

// NewStream returns a Stream whose records may have maxRecord bytes.
func NewStream(f File, maxRecord int, options ...jsontext.Options) *Stream {
	return &Stream{name: f.Name, options: options, lines: lineReader{src: bufio.NewReaderSize(f, 32<<10), maxKept: maxRecord, line: 1, column: 1}}
}

// FirstNonSpace finds the next value in a file that has only JSON.
func FirstNonSpace(line []byte) int {
	return bytes.IndexFunc(line, func(r rune) bool { return r != ' ' && r != '\t' && r != '\r' && r != '\n' })
}

// Each calls read to decode each top-level value, which starts where find says.
func (s *Stream) Each(find func(line []byte) int, read func() error) error {
	err := s.Seek(find)
	if errors.Is(err, io.EOF) {
		return ErrEmpty
	}
	for err == nil {
		err = read()
		if err == nil {
			s.EndRecord()
			err = s.Seek(find)
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// Seek restarts the decoder at the first index that find returns for a line. It looks
// from the start of the current record on, and returns io.EOF at the end of the file.
func (s *Stream) Seek(find func(line []byte) int) error {
	const maxGap = 64 << 20
	for from := s.lines.offset; s.lines.offset-from <= maxGap; {
		for line := range bytes.Lines(s.lines.kept) {
			if i := find(line); i >= 0 {
				s.lines.drop(i)
				s.start, s.lines.given = s.lines.offset, 0
				s.Reset(&s.lines, s.options...)
				return nil
			}
			s.lines.drop(len(line))
		}
		if err := s.lines.readLine(); err != nil {
			return err
		}
	}
	return fmt.Errorf("no record in %d MB", maxGap>>20)
}

// Offset returns how much of the file has been decoded.
func (s *Stream) Offset() int64 { return s.start + s.InputOffset() }

// Record returns the text of the current record, as far as it has been decoded.
func (s *Stream) Record() []byte { return s.lines.kept[:max(s.Offset()-s.lines.offset, 0)] }

// FirstLine returns the line on which the current record starts, and a little of what follows that line.
func (s *Stream) FirstLine() (line, after []byte) {
	const little = 64
	line, after, _ = bytes.Cut(s.lines.kept, []byte("\n"))
	unread, _ := s.lines.src.Peek(little) // the next read gets the error again
	return bytes.TrimSuffix(line, []byte("\r")), slices.Concat(after[:min(len(after), little)], unread)
}

// EndRecord forgets what has been decoded, so that the next value starts a record.
func (s *Stream) EndRecord() {
	s.lines.drop(len(s.Record()))
	if s.StackDepth() > 0 && s.PeekKind() != 0 { // peeking reads past the separator
		s.lines.drop(len(s.lines.kept) - len(bytes.TrimLeft(s.lines.kept, " \t\r\n,:")))
	}
}

// Elements reads an array. read must decode the nth element, which is a record.
func (s *Stream) Elements(read func(n int) error) error {
	_, err := s.ReadToken()
	for n := 1; err == nil; n++ {
		s.EndRecord()
		if s.PeekKind() == ']' {
			_, err = s.ReadToken()
			break
		}
		err = read(n)
	}
	return err
}

// Fields reads an object. read must decode the value of the named field.
func (s *Stream) Fields(read func(name string) error) error {
	_, err := s.ReadToken()
	for err == nil {
		token, readErr := s.ReadToken()
		if readErr != nil || token.Kind() == '}' {
			return readErr
		}
		err = read(token.String())
	}
	return err
}

// Locate puts the file, line and column before an error about the current record. For nil it returns nil.
func (s *Stream) Locate(err error) error {
	line, column, showColumn := s.lines.line, s.lines.column, s.Columns
	syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, ErrEmpty):
		return fmt.Errorf("%s: %w", s.name, err)
	case s.lines.err != nil && errors.Is(err, s.lines.err):
		err = s.lines.err // without the decoder's wrapping
	case errors.Is(err, io.ErrUnexpectedEOF):
		err = errors.New("the file is truncated: it ends inside a JSON value")
	case isSyntax:
		offset := s.start + syntax.ByteOffset
		err, showColumn = fmt.Errorf("not valid JSON: %w", syntax.Err), true
		line, column = Position(line, column, s.lines.kept, int(offset-s.lines.offset))
		if line != s.lines.line {
			err = fmt.Errorf("%w, in the record from line %d", err, s.lines.line)
		} else if offset < 4 { // the file does not even start as JSON
			err = fmt.Errorf("%w; %s", err, JSONAdvice)
		}
	}
	if !showColumn {
		return fmt.Errorf("%s:%d: %w", s.name, line, err)
	}
	return fmt.Errorf("%s:%d:%d: %w", s.name, line, column, err)
}

// lineReader reads a line at a time, and keeps the text since the start of the
// current record. That limits the size of a record, gives positions for errors,
// and lets reading resume on the line after a broken record.
type lineReader struct {
	src          *bufio.Reader
	err          error // the last that Read returned
	kept         []byte
	maxKept      int
	given        int   // how much of kept Read has returned
	offset       int64 // where kept starts in the file
	line, column int
}

func (r *lineReader) Read(p []byte) (int, error) {
	r.err = nil
	if r.given == len(r.kept) {
		r.err = r.readLine()
	}
	n := copy(p, r.kept[r.given:])
	r.given += n
	return n, r.err
}

// readLine adds a line to kept, or a piece of a long line.
func (r *lineReader) readLine() error {
	if len(r.kept) > r.maxKept {
		return fmt.Errorf("the record is larger than the limit of %d MB", r.maxKept>>20)
	}
	line, err := r.src.ReadSlice('\n')
	r.kept = append(r.kept, line...)
	if len(line) > 0 {
		return nil // the next call gets the error again
	}
	return err
}

// drop forgets the first n bytes of kept.
func (r *lineReader) drop(n int) {
	r.line, r.column = Position(r.line, r.column, r.kept, n)
	r.kept, r.given, r.offset = r.kept[n:], max(r.given-n, 0), r.offset+int64(n)
}
