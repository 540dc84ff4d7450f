package config

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/clustertag/clustertag/pkg/resource"
)

// These are compiled only once a cell may match, which keeps a function's cold start short.
var (
	shortenedNumber  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[0-9]([.,][0-9]+)?[Ee]\+[0-9]+$`) })
	spreadsheetError = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(#N/A|#NV|#NAME\?|#[A-Z/0]+!|###+|Err:[0-9]+)$`) })
)

// checkDamage refuses a cell in which a spreadsheet has put something else than what its author typed.
func checkDamage(text string) error {
	switch {
	case strings.Contains(text, "+") && shortenedNumber().MatchString(text):
		return fmt.Errorf("%.60q is a number that has lost digits; format the column as text, and enter it again", text)
	case strings.ContainsAny(text, "#:") && spreadsheetError().MatchString(text):
		return fmt.Errorf("%.60q is the spreadsheet's error, not a value", text)
	case strings.HasPrefix(text, "="):
		return fmt.Errorf("%.60q is a formula; format the column as text, and save its values", text)
	case strings.ContainsRune(text, utf8.RuneError):
		return fmt.Errorf(`%.60q has a character that an earlier conversion lost; type it again, and save the file as "CSV UTF-8"`, text)
	case strings.ContainsFunc(text, isInvisible):
		return fmt.Errorf("%+.60q has a line break or an invisible character", text)
	}
	return nil
}

// isInvisible leaves out the joiners that some scripts need.
func isInvisible(r rune) bool { return unicode.IsControl(r) || r == '\u200b' || r == '\ufeff' }

// accountColumn returns an id of 12 digits. A spreadsheet drops leading zeros, and AWS's console shows an id with dashes.
func accountColumn(text string) (string, error) {
	id := strings.ReplaceAll(text, "-", "")
	parts := strings.Split(text, "-")
	inGroupsOfFour := len(parts) == 3 && len(parts[1]) == 4 && len(parts[2]) == 4 // a date is not
	if len(id) < 12 && (len(parts) == 1 || inGroupsOfFour) {
		id = strings.Repeat("0", 12-len(id)) + id
	}
	if !resource.IsAccount(id) {
		return "", fmt.Errorf("%.60q is not an account id; format the column as text, with the 12 digits in each cell", text)
	}
	return id, nil
}

func regionColumn(text string) (string, error) {
	if !resource.IsRegion(text) {
		return "", fmt.Errorf("%.60q is not a region, such as us-east-1", text)
	}
	return text, nil
}
