#!/usr/bin/env bash
# Builds the arena and its bots alone, and hosts a match. Arguments are further flags for the server.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

need engine
build demo build arena arena_bots
exec scripts/host_match.sh build/bin 8080 "$@"
