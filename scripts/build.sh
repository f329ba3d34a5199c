#!/usr/bin/env bash
# Builds every example and benchmark, for any CPU of this architecture.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

need engine cluster mpi examples benchmarks
build release build
say "The programs are in build/bin/"
