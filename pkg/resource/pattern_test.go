package resource

import "testing"

func TestWildcards(t *testing.T) {
	for _, c := range []struct {
		pattern, text         string
		plain, filter, policy bool
	}{
		{"a*z", "a/b/z", true, true, true},
		{"*", "", true, true, true},
		{"a*a", "a", false, false, false},
		{"*b*b*", "abab", true, true, true},
		{"a.c", "abc", false, false, false},
		{"a?c", "aéc", false, true, true},
		{`a\*`, "a*", false, true, false},
		{"a${?}", "a?", false, false, true},
		{"A", "a", false, false, false},
	} {
		got := [3]bool{Match(c.pattern, c.text), FilterPattern(c.pattern).MatchString(c.text), PolicyPattern(c.pattern).MatchString(c.text)}
		if got != [3]bool{c.plain, c.filter, c.policy} {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
