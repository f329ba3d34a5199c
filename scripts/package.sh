#!/usr/bin/env bash
# Builds the engine, and packs it into build/packages/.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

need engine nats mpi
build package build shardless_installable
cpack --config build/CPackConfig.cmake >&2
ls build/packages/*.{deb,tar.gz}
