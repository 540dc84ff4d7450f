#!/bin/sh
# Installs the pinned tools of "make lint" and "make e2e" into FOLDER/bin.
set -eu

moto=5.1.22
cfn_lint=1.47.1
sam_translator=1.108.0
golangci_lint=2.12.2
opentofu=1.11.5
aws_provider=6.46.0
archive_provider=2.8.0
jsonpath_ng=1.8.0
nodejs=22
iam_simulate=0.1.173
lambda_emulator=v0.0.0-20261030222936-bef5c4ba774d

dir=$PWD/${1:?usage: install-tools.sh FOLDER}
rm -rf "$dir"

if command -v micromamba >/dev/null; then
	micromamba create --quiet --yes --prefix "$dir" --override-channels --channel conda-forge \
		python=3.12 "moto=$moto" flask flask-cors "cfn-lint=$cfn_lint" \
		"aws-sam-translator=$sam_translator" "golangci-lint=$golangci_lint" \
		"opentofu=$opentofu" "terraform-provider-aws=$aws_provider" "terraform-provider-archive=$archive_provider" \
		"jsonpath-ng=$jsonpath_ng" "nodejs=$nodejs"
else
	python3 -m venv "$dir"
	"$dir/bin/pip" install --quiet "moto[server]==$moto" "cfn-lint==$cfn_lint" "aws-sam-translator==$sam_translator"
	GOBIN=$dir/bin go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$golangci_lint"
	# "go install" refuses OpenTofu's module, as that replaces a dependency.
	go mod download -C / "github.com/opentofu/opentofu@v$opentofu"
	go build -C "$(go env GOMODCACHE)/github.com/opentofu/opentofu@v$opentofu" -o "$dir/bin/tofu" ./cmd/tofu
	node=$(command -v node) || { echo "install Node.js or micromamba first" >&2; exit 1; }
	ln -s "$node" "$dir/bin/node"
	mkdir "$dir/plugins"
	printf 'terraform {\n  required_providers {\n    aws = "%s"\n    archive = "%s"\n  }\n}\n' "$aws_provider" "$archive_provider" >"$dir/plugins/main.tf"
	TF_PLUGIN_CACHE_DIR= "$dir/bin/tofu" -chdir="$dir/plugins" init
fi
# With this file, OpenTofu uses those providers and downloads none.
{
	printf 'provider_installation {\n  dev_overrides {\n'
	for name in aws archive; do
		provider=$(find "$dir/plugins" -name "terraform-provider-$name*" | head -n 1)
		printf '    "hashicorp/%s" = "%s"\n' "$name" "$(dirname "${provider:?the provider $name was not installed}")"
	done
	printf '  }\n}\n'
} >"$dir/tofurc"
# This evaluator of IAM policies is under the AGPL. The tests run it, and nothing ships it.
PATH=$dir/bin:$PATH npm install --silent --no-audit --no-fund --ignore-scripts --prefix "$dir/iam" "@cloud-copilot/iam-simulate@$iam_simulate"
GOBIN=$dir/bin go install "github.com/aws/aws-lambda-runtime-interface-emulator/cmd/aws-lambda-rie@$lambda_emulator"
