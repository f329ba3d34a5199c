#!/usr/bin/env bash
# Builds and runs benchmarks. Arguments go to the driver; see --help.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

need engine cluster mpi examples benchmarks lammps node
need_node_modules
build release build
exec build/bin/run_benchmarks --json build/results "$@"
