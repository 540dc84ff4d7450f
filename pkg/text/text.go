// Package text reads users' files, and escapes and words what is printed.
package text

import (
	"bytes"
	"fmt"
	"io"
	"path/filepath"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode drops a byte order mark, and converts UTF-16 to UTF-8 if the mark says so.
// Other bytes are passed on unchanged, for the parser to refuse invalid UTF-8.
func Decode(r io.Reader) io.Reader { return transform.NewReader(r, unicode.BOMOverride(transform.Nop)) }

// Read reads all of a file of settings, as Decode gives it. It refuses one of over 1 MB.
func Read(r io.Reader) ([]byte, error) { return ReadUpTo(r, 1<<20) }

// ReadUpTo is Read with another limit, in bytes.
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
