#!/usr/bin/env bash
# Fails if a part includes a header of a part that is not below it. The optional argument is another tree.
set -euo pipefail
cd "${1:-$(dirname "$0")/..}"

# From the bottom up. Parts in one row do not use each other.
rows=(
  "core"
  "ecs space"
  "sim"
  "world entt net connection"
  "storage replicate"
  "cluster gateway client json"
  "inspect shooter c"
  "node"
  "app testing tool"
)
declare -A row_of=([shardless.hpp]=${#rows[@]})
for row in "${!rows[@]}"; do
  for part in ${rows[row]}; do row_of[$part]=$row; done
done

status=0
for folder in src/*/ include/shardless/*/; do
  part=$(basename "$folder")
  if [[ -z ${row_of[$part]:-} ]]; then
    echo "$folder: give the part '$part' a row in scripts/check_layers.sh"
    status=1
    continue
  fi
  while IFS=: read -r file line text; do
    [[ $text =~ [\<\"](\.\./|shardless/)*([a-z_.]+) ]] || continue
    used=${BASH_REMATCH[2]}
    if [[ $used != "$part" ]] && ((${row_of[$used]:--1} >= ${row_of[$part]})); then
      echo "$file:$line: $part may not include $used, which is not below it"
      status=1
    fi
  done < <(grep -rnE '^\s*#\s*include\s*[<"].*\.hpp' "${folder%/}")
done
exit "$status"
