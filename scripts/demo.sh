#!/usr/bin/env bash
# Builds the flock alone and runs it. Arguments are further flags for it.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

need engine
build demo build flock
say "80,000 birds gather into flocks, and the cells under them split and merge"
rm -f build/flock.png
build/bin/flock --ticks 600 --progress lines --png build/flock.png "$@"
[[ ! -e build/flock.png ]] || say "The birds and the cell borders are drawn in build/flock.png"
