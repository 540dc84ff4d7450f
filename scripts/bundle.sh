#!/bin/sh
# Puts the built functions, the templates and the Terraform modules into a folder that deploys without a compiler.
set -eu

functions=${1:?usage: bundle.sh FUNCTIONS GOARCH FOLDER} architecture=$2 bundle=$3
if [ "$architecture" = amd64 ]; then architecture=x86_64; fi

# Nothing in the folder is removed, so that a samconfig.toml there stays.
# The bundle has no folder "layer", so that "sam deploy" fails until init has put a configuration there.
mkdir -p "$bundle"
if [ "$(cd "$bundle" && pwd -P)" = "$(pwd -P)" ]; then
	echo "bundle.sh: the bundle cannot be put over the source" >&2
	exit 1
fi
tar -cf - --exclude '.terraform*' --exclude '*.tfstate*' \
	LICENSE README.md docs examples schema infra/*.yaml infra/definitions infra/terraform | tar -xf - -C "$bundle"
for name in tagger sweeper; do
	go run ./tools/zipdir "$functions/$name" "$bundle/$name.zip"
done

# The bundle's template takes each function from its zip, and does not build it.
sed -e '/^    Metadata:$/d' -e '/^      BuildMethod: makefile$/d' \
	-e '/^  TaggerFunction:$/,/CodeUri:/s/CodeUri: \.$/CodeUri: tagger.zip/' \
	-e '/^  WorkerFunction:$/,/CodeUri:/s/CodeUri: \.$/CodeUri: tagger.zip/' \
	-e '/^  SweeperFunction:$/,/CodeUri:/s/CodeUri: \.$/CodeUri: sweeper.zip/' \
	-e "s/Architectures: \[arm64\]/Architectures: [$architecture]/" \
	template.yaml >"$bundle/template.yaml"
