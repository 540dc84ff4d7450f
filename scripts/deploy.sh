#!/usr/bin/env bash
# "make deploy" and "make deploy-members": runs "clustertag init" and "sam deploy" in a new bundle.
# usage: deploy.sh COMMAND BUNDLE TARGET STACK CONFIG [Name=value...] [SAM's flags...]
set -eo pipefail

command=$1 bundle=$2 target=$3 stack=$4 config=$5
shift 5
init=(init --stack-name "$stack" ${config:+--config "$config"}) sam=(deploy) template=template.yaml
if [[ $target == deploy-members ]]; then
	sam+=(--config-env members) template=infra/stackset.yaml
fi

fail() {
	echo "$1" >&2
	exit 1
}

quoted="^(\"[^\"]*\"|'[^']*')$"
while [[ $# -gt 0 && $1 != -* ]]; do
	[[ $1 == *=* ]] || fail "PARAMS: want Name=value, got \"$1\""
	name=${1%%=*} value=${1#*=}
	# init takes the parameters of both stacks, but only one stack is deployed here.
	[[ $name == MemberTemplateUrl ]] || grep -q "^  $name:$" "$template" || fail "PARAMS: $name is not a parameter of $template"
	if [[ $value =~ $quoted ]]; then value=${value:1:${#value}-2}; fi # SAM takes such quotes off too
	init+=(--parameter "$name=$value")
	shift
done
sam+=("$@")

# init must read the stack that SAM deploys, and SAM the file that init writes.
while [[ $# -gt 0 ]]; do
	case $1 in
	--region | --profile) init+=("$1" "$2") ;;
	--region=* | --profile=*) init+=("$1") ;;
	--stack-name* | --config-env* | --config-file* | --parameter-overrides*)
		fail "PARAMS cannot have $1, as SAM would then not deploy what init has prepared; see \"From a checkout\" in docs/deploying.md"
		;;
	esac
	shift
done
if grep -qs parameter_overrides samconfig.*; then
	fail "the checkout's samconfig has parameters, which would replace the deployed stack's; move it away, or run init and SAM yourself"
fi
find . -maxdepth 1 -name 'samconfig.*' -exec cp {} "$bundle" \;

cd "$bundle"
CLUSTERTAG_CONFIG= "$command" "${init[@]}"
exec sam "${sam[@]}"
