#!/usr/bin/env bash
# Runs the tests under a sanitizer: scripts/sanitize.sh asan|tsan [CTEST_FLAG...]
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

[[ ${1:-} == asan || ${1:-} == tsan ]] || fail "usage: scripts/sanitize.sh asan|tsan [CTEST_FLAG...]"
need engine cluster mpi examples tests lammps sanitizers node
need_promtool
build "$1" "build/$1"
ctest --preset "$1" --parallel "$jobs" "${@:2}"
