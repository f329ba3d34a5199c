#!/usr/bin/env bash
# Builds and runs the tests. Arguments go to ctest.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

need engine cluster mpi examples benchmarks tests lammps node browser desktop
need_node_modules
need_promtool
build test build
# Many tests mostly wait for other processes.
ctest --preset test --parallel "$((jobs + 1))" "$@"
