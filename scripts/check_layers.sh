#!/usr/bin/env bash
# Checks the layout of the source: what each part may include, and how many files a folder has.
# The optional argument is another tree.
set -euo pipefail
cd "${1:-$(dirname "$0")/..}"

max_files=24
# From the bottom up. Parts in one row do not use each other.
rows=(
  "base"
  "ecs space"
  "cell"
  "world entt nats protocol"
  "persistence transport"
  "cluster replication client"
  "gateway shooter client/c"
  "inspector client/prediction"
  "server testing tool"
  "shardless.hpp"
)
declare -A row_of
for row in "${!rows[@]}"; do
  for part in ${rows[row]}; do row_of[$part]=$row; done
done
# Public headers keep their paths, so their folders are not all named after their parts.
declare -A part_of_public=([core]=base [sim]=cell [net]=nats [replicate]=protocol [storage]=persistence
  [gateway]=replication [c]=client/c [inspect]=inspector [app]=server)

# Sets `part` for a path within src/ or include/.
find_part() {
  local path=${1#shardless/}
  if [[ $1 == shardless/* ]]; then
    path=${path#detail/}
    path=${part_of_public[${path%%/*}]:-${path%%/*}}/
  fi
  part=${path%%/*}
  if [[ $path =~ ^([^/]+/[^/]+)/ && -n ${row_of[${BASH_REMATCH[1]}]:-} ]]; then part=${BASH_REMATCH[1]}; fi
}

status=0
complain() {
  echo "$*"
  status=1
}

while IFS=: read -r file line text; do
  [[ $text =~ [\<\"](\.\./)*([^\>\"]+) ]] || continue
  find_part "${BASH_REMATCH[2]}"
  used=$part
  find_part "${file#*/}"
  if [[ -z ${row_of[$part]:-} ]]; then
    complain "$file: give the part '$part' a row in scripts/check_layers.sh"
  elif [[ $used != "$part" ]] && ((${row_of[$used]:--1} >= ${row_of[$part]})); then
    complain "$file:$line: $part may not include $used, which is not below it"
  fi
done < <(grep -rnE '^\s*#\s*include\s*[<"].*\.hpp' src include)

# The rest of the engine reads a world only through world/query. The other three headers hold no state of a world's.
world_headers='query/.*|tick/cluster_link\.hpp|exchange/interconnect\.hpp|input_queue\.hpp'
while IFS=: read -r file line _; do
  complain "$file:$line: read a world's state through a function or view in src/world/query"
done < <(
  grep -rnE '\bWorldAccess::state\b|^\s*#\s*include\s*"(\.\./)*world/' src include |
    grep -vE "^src/world/|include\s*\"world/($world_headers)\"" || true
  grep -rsnE --include='*.hpp' '^\s*#\s*include\s*"world/(world_state|tick/worker.*)\.hpp"' src/world/query
)

# The protocol only turns bytes into bytes, so that it can run wherever a client does.
io_headers='thread|mutex|atomic|cstdio|fstream|filesystem|unistd\.h|sys/.*|netinet/.*|base/system/clock\.hpp|.*/text_file\.hpp'
while IFS=: read -r file line _; do
  complain "$file:$line: protocol may not use sockets, threads or files"
done < <(grep -rsnE "^\s*#\s*include\s*[<\"]($io_headers)[>\"]" src/protocol)

while read -r count folder; do
  ((count <= max_files)) || complain "$folder has $count files, and the limit is $max_files"
done < <(find src -type f -printf '%h\n' | sort | uniq -c)
exit "$status"
