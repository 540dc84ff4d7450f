package safe

import (
	"encoding/json"
	"strings"
	"testing"
)

const nasty = "é\x1b[2J\n\x7f\u009b\u202e\U000e0001"

func TestControlCharactersAreShownAsEscapes(t *testing.T) {
	if got, want := Text(nasty), `é\x1b[2J\n\x7f\u009b\u202e\U000e0001`; got != want {
		t.Errorf("got %q", got)
	}
}

func TestJSONHidesNothingAndLosesNothing(t *testing.T) {
	data, err := JSON(nasty)
	var back string
	if text := strings.TrimSpace(string(data)); err != nil || Text(text) != text || json.Unmarshal(data, &back) != nil || back != nasty {
		t.Errorf("got %q and %v", data, err)
	}
}

func TestACellIsNoFormula(t *testing.T) {
	for _, c := range [][2]string{{"=1", "'=1"}, {" +1", "' +1"}, {"-1", "'-1"}, {"@x", "'@x"}, {"\t=1", `\t=1`}, {"a=1", "a=1"}, {"", ""}} {
		if got := Cell(c[0]); got != c[1] {
			t.Errorf("%q: got %q, want %q", c[0], got, c[1])
		}
	}
}
