#!/usr/bin/env bash
# Runs a program as two MPI ranks of this machine, which talk through shared memory.
set -euo pipefail

exec mpirun --allow-run-as-root --oversubscribe --bind-to none -n 2 \
  --mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo "$@"
