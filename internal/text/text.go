// Package text reads files in the encodings that editors and shells save.
package text

import (
	"bufio"
	"bytes"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Reader returns r as UTF-8 without a byte order mark. UTF-16 is known by its
// mark or, as these files all start with ASCII, by a zero in the first pair.
func Reader(r io.Reader) io.Reader {
	br := bufio.NewReader(r)
	head, _ := br.Peek(3) // a read error comes back with the first Read
	var order unicode.Endianness
	switch {
	case bytes.Equal(head, []byte("\xef\xbb\xbf")):
		_, _ = br.Discard(3)
		return br
	case len(head) < 2:
		return br
	case head[0] == 0xff && head[1] == 0xfe, head[0] != 0 && head[1] == 0:
		order = unicode.LittleEndian
	case head[0] == 0xfe && head[1] == 0xff, head[0] == 0 && head[1] != 0:
		order = unicode.BigEndian
	default:
		return br
	}
	return transform.NewReader(br, unicode.UTF16(order, unicode.UseBOM).NewDecoder())
}

// ReadAll reads r through Reader, and refuses more than limit bytes of text.
func ReadAll(r io.Reader, limit int) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(Reader(r), int64(limit)+1))
	if err == nil && len(data) > limit {
		return nil, fmt.Errorf("larger than the limit of %d MB", limit>>20)
	}
	return data, err
}

// Position returns the line and column, both from 1, of a byte offset.
func Position(data []byte, offset int) (line, column int) {
	before := data[:min(max(offset, 0), len(data))]
	return bytes.Count(before, []byte("\n")) + 1, len(before) - bytes.LastIndexByte(before, '\n')
}
