#!/usr/bin/env bash
# Runs a program as two MPI ranks of this machine, which talk through shared memory.
set -euo pipefail

export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo
exec mpirun --allow-run-as-root --oversubscribe --bind-to none -n 2 "$@"
