#!/usr/bin/env bash
# Has LAMMPS write a crystal and melt it on one core, and prints a report like the engine's.
# Usage: melt_lammps SIDE STEPS DATA_FILE
set -euo pipefail

if ! command -v lmp >/dev/null; then
  echo "lmp is missing; it is in Debian's package lammps" >&2
  exit 1
fi
if ! log=$(OMP_NUM_THREADS=1 lmp -in "$(dirname "$0")/melt_lattice.lmp" -log none -nocite \
  -var side "$1" -var steps "$2" -var file "\"$3\""); then
  echo "$log" >&2
  exit 1
fi
LC_ALL=C awk -v steps="$2" '
  /^Loop time of/ { ms = 1000 * $4 / steps }
  /^Energies per atom:/ { potential = $4 }
  END { printf "{\"ms_per_tick\": %f, \"result\": {\"potential_energy\": %s}}\n", ms, potential }' <<<"$log"
