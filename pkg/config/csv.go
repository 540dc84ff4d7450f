package config

import (
	"encoding/csv"
	"errors"
	"fmt"
	"strings"
)

// parseCSV reads a list from a flag or variable. A line break separates items
// as a comma does. Spaces around an item are dropped.
func parseCSV(place, value string) (node, error) {
	r := csv.NewReader(strings.NewReader(value))
	r.FieldsPerRecord, r.TrimLeadingSpace = -1, true
	records, err := r.ReadAll()
	if parse, ok := errors.AsType[*csv.ParseError](err); ok {
		return node{}, fmt.Errorf(`%s: column %d: %w; put the quotes around the whole item, as in "Note=a,b"`, place, parse.Column, parse.Err)
	}
	n := node{shape: list, place: place}
	for _, record := range records {
		for _, field := range record {
			n.items = append(n.items, node{place: fmt.Sprintf("%s: item %d", place, len(n.items)+1), text: strings.TrimSpace(field)})
		}
	}
	return n, err
}

// parseLabels reads key=value items. The first "=" ends the key, and spaces around it are dropped.
func parseLabels(place, value string) (node, error) {
	items, err := parseCSV(place, value)
	n := node{shape: mapping, place: place}
	for _, item := range items.items {
		key, value, ok := strings.Cut(item.text, "=")
		if !ok {
			return node{}, item.errorf(`want key=value, got %.40q; an item with a comma needs quotes, as in "Note=a,b"`, item.text)
		}
		n.pairs = append(n.pairs, pair{node{place: item.place, text: strings.TrimSpace(key)}, node{place: item.place, text: strings.TrimSpace(value)}})
	}
	return n, err
}
