#!/usr/bin/env bash
# Simulates a cluster under faults for many seeds, on all cores: scripts/soak.sh [SEEDS] [FIRST]
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

seeds=${1:-10000}
first=${2:-1}
[[ $# -le 2 && $seeds =~ ^[1-9][0-9]{0,8}$ && $first =~ ^[1-9][0-9]{0,17}$ ]] ||
  fail "usage: ./run soak [SEEDS] [FIRST], with whole numbers from 1"

need engine cluster mpi examples benchmarks tests
build test build test_simulation
simulate=(build/tests/test_simulation --gtest_brief=1 '--gtest_filter=Chaos.TheWorldGoesOn*')
if ((seeds == 1)); then SHARDLESS_FIRST_SEED=$first SHARDLESS_SEEDS=1 exec "${simulate[@]}"; fi

# run_batch FIRST COUNT PROGRAM...
run_batch() {
  local output
  if output=$(SHARDLESS_FIRST_SEED=$1 SHARDLESS_SEEDS=$2 "${@:3}" 2>&1); then
    echo "seeds $1 to $(($1 + $2 - 1)) passed"
  else
    echo "$output"
    # This status makes xargs start no more.
    return 255
  fi
}
export -f run_batch

batch=100
for ((begun = 0; begun < seeds; begun += batch)); do
  echo $((first + begun)) $((seeds - begun < batch ? seeds - begun : batch)) "${simulate[@]}"
done | xargs -L 1 -P "$jobs" bash -c 'run_batch "$@"' soak || fail "a seed has failed; ./run soak 1 SEED traces it"
say "all $seeds seeds passed"
