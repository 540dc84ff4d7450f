#!/usr/bin/env bash
# "make deploy" and "make deploy-members": runs "clustertag init" and "sam deploy" in a bundle.
# usage: deploy.sh COMMAND BUNDLE TARGET STACK CONFIG [Name=value...] [SAM's flags...]
set -euo pipefail

command=$1 bundle=$2 target=$3
init=(--make "$target" --stack-name "$4" ${5:+--config "$5"})
shift 5
while [[ $# -gt 0 && $1 != -* ]]; do
	init+=(--parameter "$1")
	shift
done
sam=("$@")
if [[ $target == deploy-members ]]; then sam+=(--config-env members); fi

# init must read the stack that SAM deploys, and SAM the file that init writes.
while [[ $# -gt 0 ]]; do
	case $1 in
	--region | --profile | --stack-name) init+=("$1" "${2-}") ;;
	--region=* | --profile=* | --stack-name=*) init+=("$1") ;;
	--config-env* | --config-file* | --parameter-overrides*)
		echo "PARAMS cannot have $1, as SAM would then not get the parameters that init states" >&2
		exit 1
		;;
	esac
	shift
done
find . -maxdepth 1 -name 'samconfig.*' -exec cp {} "$bundle" \;

cd "$bundle"
CLUSTERTAG_CONFIG= "$command" init "${init[@]}"
exec sam deploy ${sam[@]+"${sam[@]}"}
