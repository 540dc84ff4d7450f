package text

import (
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// This file puts numbers into English.

var english = message.NewPrinter(language.English)

// Sprintf is like fmt's, but writes 1000 as 1,000.
func Sprintf(format string, args ...any) string { return english.Sprintf(format, args...) }

// Count returns a number with its noun.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Sprintf("%d %s", n, noun)
}
