#!/bin/sh
# Runs every fuzz target in turn, each for the given time.
set -eu

time=${1:?usage: fuzz.sh TIME}
grep -r --include='*_test.go' -o '^func Fuzz[A-Za-z]*' cmd internal pkg | while IFS=: read -r file declaration; do
	go test "./$(dirname "$file")" -run '^$' -fuzz "^${declaration#func }\$" -fuzztime "$time" -fuzzminimizetime 5s </dev/null
done
