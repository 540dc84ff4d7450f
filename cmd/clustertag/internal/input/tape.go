package input

import (
	"bytes"
	"fmt"
	"io"
	"slices"

	"github.com/clustertag/clustertag/pkg/event"
)

var errTooLarge = fmt.Errorf("the record is larger than the limit of %d MB", event.MaxSize>>20)

// tape is a reader that keeps what was read since its mark. That bounds the
// size of a record, gives lines and columns, and lets the reading go back to the
// line after a broken record.
type tape struct {
	src  io.Reader
	err  error
	kept []byte // from the mark on
	next int    // the first byte of kept that Read has not returned

	offset    int64 // of the mark
	line      int   // of the mark, from 0
	lineStart int64
}

func (t *tape) Read(p []byte) (int, error) {
	if t.next == len(t.kept) {
		if len(t.kept) > event.MaxSize {
			return 0, errTooLarge
		}
		if !t.fill() {
			return 0, t.err
		}
	}
	n := copy(p, t.kept[t.next:])
	t.next += n
	return n, nil
}

// fill reads more, and reports whether there was any.
func (t *tape) fill() bool {
	const chunk = 32 << 10
	for t.err == nil {
		if cap(t.kept)-len(t.kept) < chunk {
			t.kept = slices.Grow(t.kept, 8*chunk)
		}
		var n int
		n, t.err = t.src.Read(t.kept[len(t.kept):][:chunk])
		if t.kept = t.kept[:len(t.kept)+n]; n > 0 {
			return true
		}
	}
	return false
}

// mark forgets what lies before the offset.
func (t *tape) mark(offset int64) {
	n := int(min(max(offset-t.offset, 0), int64(len(t.kept))))
	if i := bytes.LastIndexByte(t.kept[:n], '\n'); i >= 0 {
		t.line += bytes.Count(t.kept[:n], []byte("\n"))
		t.lineStart = t.offset + int64(i) + 1
	}
	t.kept, t.next, t.offset = t.kept[n:], max(t.next-n, 0), t.offset+int64(n)
}

// position returns the line and column of an offset at or after the mark.
func (t tape) position(offset int64) (line int, column int64) {
	t.mark(offset) // on a copy
	return t.line + 1, t.offset - t.lineStart + 1
}

// seek moves the mark to the first place where found is true of the bytes ahead,
// and has Read start there. It reports whether there is such a place.
func (t *tape) seek(found func(ahead []byte) bool) (bool, error) {
	const lookahead, maxSkip = 64, 8 * event.MaxSize
	for start := t.offset; t.offset-start <= maxSkip; {
		more := len(t.kept) > lookahead || t.fill()
		end := len(t.kept)
		if more {
			end = max(end-lookahead, 0)
		}
		for i := range end {
			if found(t.kept[i:]) {
				t.mark(t.offset + int64(i))
				t.next = 0
				return true, nil
			}
		}
		if t.mark(t.offset + int64(end)); !more {
			return false, nil
		}
	}
	return false, fmt.Errorf("no record in %d MB", maxSkip>>20)
}
