#!/usr/bin/env bash
# "make deploy" and "make deploy-members": runs "clustertag init" and "sam deploy" in a bundle.
# usage: deploy.sh COMMAND BUNDLE TARGET STACK CONFIG [Name=value...] [SAM's flags...]
set -euo pipefail

command=$1 bundle=$2 target=$3 hub=$4 config=$5
shift 5
stack=$hub template=template.yaml sam=(deploy)
if [[ $target == deploy-members ]]; then
	stack=$hub-members template=infra/stackset.yaml sam+=(--config-env members)
fi

fail() {
	echo "$1" >&2
	exit 1
}

names=() parameters=() quoted="^(\"[^\"]*\"|'[^']*')$"
while [[ $# -gt 0 && $1 != -* ]]; do
	[[ $1 == *=* ]] || fail "PARAMS: want Name=value, got \"$1\""
	name=${1%%=*} value=${1#*=}
	if [[ $value =~ $quoted ]]; then value=${value:1:${#value}-2}; fi # SAM takes such quotes off too
	names+=("$name") parameters+=(--parameter "$name=$value")
	shift
done
sam+=("$@")

# init must read the stack that SAM deploys, and SAM the file that init writes.
place=()
while [[ $# -gt 0 ]]; do
	case $1 in
	--region | --profile) place+=("$1" "${2-}") ;;
	--region=* | --profile=*) place+=("$1") ;;
	--stack-name) stack=${2-} ;;
	--stack-name=*) stack=${1#*=} ;;
	--config-env* | --config-file* | --parameter-overrides*)
		fail "PARAMS cannot have $1, as SAM would then not get the parameters that init states"
		;;
	esac
	shift
done
find . -maxdepth 1 -name 'samconfig.*' -exec cp {} "$bundle" \;
cd "$bundle"

# Before 4.4, bash takes an empty array for an unset variable.
set +u

init() { CLUSTERTAG_CONFIG= "$command" init ${config:+--config "$config"} "$@"; }

# from_stack NAME [FLAG...] runs init on a deployed stack. It returns 1 if there is no such stack, and exits on any other error.
from_stack() {
	if init "${place[@]}" --from-stack "$@" 2>init.log; then
		cat init.log >&2
	elif grep -q 'there is no such stack$' init.log; then
		return 1
	else
		fail "$(sed 's/--config/CONFIG=FILE/' init.log)"
	fi
}

if [[ $target == deploy-members ]]; then
	# A hub in another account comes from the samconfig.toml that was copied.
	from_stack "$hub" >/dev/null || true
	from_stack "$stack" "${parameters[@]}" || init --stack-name "$hub" "${parameters[@]}"
	grep -q '^\[members\.' samconfig.toml || fail "there is no hub $hub with an OrganizationId; see \"From a checkout\" in docs/deploying.md"
elif ! from_stack "$stack" "${parameters[@]}"; then
	[[ " ${names[*]} " == *" DryRun "* ]] || parameters+=(--parameter DryRun=false)
	init "${place[@]}" --stack-name "$stack" "${parameters[@]}"
fi

# init takes the parameters of both stacks, but only one stack is deployed here.
for name in "${names[@]}"; do
	[[ $name == MemberTemplateUrl ]] || grep -q "^  $name:$" "$template" || fail "PARAMS: $name is not a parameter of $template"
done
exec sam "${sam[@]}" --stack-name "$stack"
