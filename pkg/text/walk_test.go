package text

import (
	"io"
	"strings"
	"testing"
)

func TestTextConvertsUTF16OnlyIfItHasAByteOrderMark(t *testing.T) {
	for name, c := range map[string]struct{ file, want string }{
		"UTF-8 with a mark":     {file: "\xef\xbb\xbfë", want: "ë"},
		"little-endian UTF-16":  {file: "\xff\xfe\xeb\x00", want: "ë"},
		"big-endian UTF-16":     {file: "\xfe\xff\x00\xeb", want: "ë"},
		"UTF-16 without a mark": {file: "{\x00}\x00", want: "{\x00}\x00"},
		"Windows-1252":          {file: "Zo\xeb", want: "Zo\xeb"},
	} {
		if got, err := io.ReadAll(Decode(strings.NewReader(c.file))); err != nil || string(got) != c.want {
			t.Errorf("%s: got %q and %v, want %q", name, got, err, c.want)
		}
	}
}

func TestDecompressingStopsAtTheLimit(t *testing.T) {
	r := &guardedReader{ctx: t.Context(), r: strings.NewReader("12345"), limit: 4}
	if _, err := io.ReadAll(r); err == nil || !strings.Contains(err.Error(), "decompresses to more") {
		t.Errorf("got %v", err)
	}
}
