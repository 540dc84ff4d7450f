#!/bin/sh
# Installs the pinned tools of "make lint" and "make e2e" into FOLDER/bin.
set -eu

moto=5.1.22
cfn_lint=1.47.1
sam_translator=1.108.0
golangci_lint=2.12.2
opentofu=1.11.5
aws_provider=6.46.0
lambda_emulator=v0.0.0-20261030222936-bef5c4ba774d
apidiff=v0.0.0-20261121134650-e1094eeca1b5

dir=$PWD/${1:?usage: install-tools.sh FOLDER}
rm -rf "$dir"

if command -v micromamba >/dev/null; then
	micromamba create --quiet --yes --prefix "$dir" --override-channels --channel conda-forge \
		python=3.12 "moto=$moto" flask flask-cors "cfn-lint=$cfn_lint" \
		"aws-sam-translator=$sam_translator" "golangci-lint=$golangci_lint" \
		"opentofu=$opentofu" "terraform-provider-aws=$aws_provider"
else
	python3 -m venv "$dir"
	"$dir/bin/pip" install --quiet "moto[server]==$moto" "cfn-lint==$cfn_lint" "aws-sam-translator==$sam_translator"
	GOBIN=$dir/bin go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$golangci_lint"
	# "go install" refuses OpenTofu's module, as that replaces a dependency.
	go mod download -C / "github.com/opentofu/opentofu@v$opentofu"
	go build -C "$(go env GOMODCACHE)/github.com/opentofu/opentofu@v$opentofu" -o "$dir/bin/tofu" ./cmd/tofu
	mkdir "$dir/plugins"
	printf 'terraform {\n  required_providers {\n    aws = "%s"\n  }\n}\n' "$aws_provider" >"$dir/plugins/main.tf"
	TF_PLUGIN_CACHE_DIR= "$dir/bin/tofu" -chdir="$dir/plugins" init
fi
# With this file, OpenTofu uses that provider and downloads none.
provider=$(find "$dir/plugins" -name "terraform-provider-aws*" | head -n 1)
printf 'provider_installation {\n  dev_overrides {\n    "hashicorp/aws" = "%s"\n  }\n}\n' "$(dirname "${provider:?the AWS provider was not installed}")" >"$dir/tofurc"
GOBIN=$dir/bin go install "github.com/aws/aws-lambda-runtime-interface-emulator/cmd/aws-lambda-rie@$lambda_emulator"
GOBIN=$dir/bin go install "golang.org/x/exp/cmd/apidiff@$apidiff"
