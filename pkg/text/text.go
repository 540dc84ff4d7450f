package text

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"path/filepath"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// This file reads users' files: it walks folders, decompresses, decodes text
// and streams JSON.

// Decode drops a byte order mark, and converts UTF-16 to UTF-8 if the mark says so.
// Other bytes are passed on unchanged, for the parser to refuse invalid UTF-8.
func Decode(r io.Reader) io.Reader { return transform.NewReader(r, unicode.BOMOverride(transform.Nop)) }

// Read reads all of a file of settings, as Text gives it. It refuses one of over 1 MB.
func Read(r io.Reader) ([]byte, error) { return ReadUpTo(r, 1<<20) }

// ReadUpTo is ReadText with another limit, in bytes.
func ReadUpTo(r io.Reader, limit int) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(Decode(r), int64(limit)+1))
	if len(text) > limit {
		err = fmt.Errorf("larger than the limit of %d MB", limit>>20)
	}
	return text, err
}

// Beside returns the path of a file that another file names.
func Beside(naming, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(filepath.Dir(naming), name)
}

// Position returns the line and column of an offset in a text that starts at the given ones.
func Position(line, column int, text []byte, offset int) (int, int) {
	before := text[:min(max(offset, 0), len(text))]
	if i := bytes.LastIndexByte(before, '\n'); i >= 0 {
		return line + bytes.Count(before, []byte("\n")), len(before) - i
	}
	return line, column + len(before)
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
