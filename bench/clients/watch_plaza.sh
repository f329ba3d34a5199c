#!/usr/bin/env bash
# Serves the plaza on loopback, and has one client watch it. CMake fills in the paths.
# Usage: watch_plaza cpp|c|c-each|js WALKERS TICKS
set -euo pipefail

programs=$(dirname "$0")
log=$(mktemp)
"$programs/plaza_server" --walkers "$2" --threads 1 --port 0 --http-port 0 >"$log" 2>&1 &
server=$!
trap 'kill "$server" && wait "$server"; rm "$log"' EXIT

until url=$(grep -m 1 -oE 'http://[0-9.]+:[0-9]+' "$log" | sed -n 1p); do
  kill -0 "$server" || { cat "$log" >&2; exit 1; }
  sleep 0.02
done
if [[ $1 == js ]]; then
  node "@CMAKE_CURRENT_SOURCE_DIR@/clients/viewer.js" "$url" "$2" "$3"
else
  "$programs/plaza_viewer" "$1" "$url" "$2" "$3"
fi
