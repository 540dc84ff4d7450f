package text

import (
	"encoding/json"
	"strings"
	"testing"
)

const hiddenCharacters = "é\x1b[2J\n\x7f\u009b\u202e\U000e0001"

func TestControlCharactersAreShownAsEscapes(t *testing.T) {
	if got, want := Safe(hiddenCharacters), `é\x1b[2J\n\x7f\u009b\u202e\U000e0001`; got != want {
		t.Errorf("got %q", got)
	}
}

func TestJSONHidesNothingAndLosesNothing(t *testing.T) {
	var out strings.Builder
	err := json.NewEncoder(JSONWriter{&out}).Encode(hiddenCharacters)
	data := []byte(out.String())
	var back string
	if text := strings.TrimSpace(string(data)); err != nil || Safe(text) != text || json.Unmarshal(data, &back) != nil || back != hiddenCharacters {
		t.Errorf("got %q and %v", data, err)
	}
}

func TestAShellWordStaysOneWord(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{"/a/b-1.jsonl", "/a/b-1.jsonl"}, {"", "''"}, {"a b", "'a b'"}, {"a$(x)b", "'a$(x)b'"}, {"~", "'~'"}, {"a\n'\\", `$'a\n\'\\'`}, {"it's", `'it'\''s'`},
	} {
		if got := ShellWord(c.text); got != c.want {
			t.Errorf("%q: got %s, want %s", c.text, got, c.want)
		}
	}
}

func TestACellIsNeverAFormula(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{"=1", "'=1"}, {" +1", "' +1"}, {"-1", "'-1"}, {"@x", "'@x"}, {"\t=1", `\t=1`}, {"a=1", "a=1"}, {"", ""},
		{"a;=1+1", "a;'=1+1"}, {"=1; -2;;@x", "'=1;' -2;;'@x"}, {`a;"=1"`, `a;'"=1"`}, {"a;b=1;", "a;b=1;"},
	} {
		if got := csvCell(c.text); got != c.want {
			t.Errorf("%q: got %q, want %q", c.text, got, c.want)
		}
	}
}
