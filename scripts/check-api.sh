#!/bin/sh
# Fails if an exported Go name of a released commit is gone or has changed.
set -eu

usage='usage: check-api.sh APIDIFF COMMIT'
apidiff=${1:?$usage}
released=${2:?$usage}

if ! git cat-file -e "$released^{commit}"; then
	echo "the released commit $released is not in this clone; run: git fetch --unshallow" >&2
	exit 1
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
module=$(go list -m)
git archive "$released" | tar -x -C "$work"
# No program can import a main package, so one that the build no longer needs may go.
(cd "$work" && go list -f '{{if eq .Name "main"}}{{.Dir}}{{end}}' ./...) | while read -r folder; do
	rm "$folder"/*.go
done
(cd "$work" && "$apidiff" -m -w api "$module")

# apidiff exits with 0 whatever it finds, and lists every internal package on stderr.
broken=$("$apidiff" -m -incompatible "$work/api" "$module" 2>"$work/stderr") || { cat "$work/stderr" >&2; exit 1; }
if [ -n "$broken" ]; then
	printf 'incompatible with the release %s:\n%s\n' "$released" "$broken" >&2
	exit 1
fi
echo "the exported names of $released are kept"
