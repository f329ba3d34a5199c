#!/usr/bin/env bash
# A compiler launcher for a game that builds the engine with itself. It takes the engine's objects from the repository's
# own build, except in the parts that depend on such a game's options or folders.
set -euo pipefail

output=${*: -3:1}
pattern='^_deps/shardless-build/(src/CMakeFiles/shardless_([a-z_]+)\.dir/.*)'
if [[ $output =~ $pattern ]]; then
  object=$(dirname "$0")/../../build/${BASH_REMATCH[1]}
  [[ ${BASH_REMATCH[2]} =~ ^(nats|cluster|inspector|libraries_headers)$ ]] || exec cp "$object" "$output"
fi
exec "$@"
