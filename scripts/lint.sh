#!/usr/bin/env bash
# Runs every static check, quickest first, and fails if any of them did.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

[[ $# == 0 || $* == --fix ]] || fail "usage: ./run lint [--fix]"
need engine cluster mpi examples benchmarks tests lint node
need_node_modules

mapfile -t sources < <(find include src examples bench tests -name '*.[ch]pp' -o -name '*.[ch]')
mapfile -t shell_scripts < <(find run .ci/run scripts bench tests -type f \( -name run -o -name '*.sh' \))
if [[ $* == --fix ]]; then clang-format-19 -i "${sources[@]}"; fi

failed=()
check() {
  say "$1"
  "${@:2}" || failed+=("$1")
}
check layers scripts/check_layers.sh
check clang-format clang-format-19 --dry-run --Werror "${sources[@]}"
check shellcheck shellcheck --external-sources "${shell_scripts[@]}"
check eslint node_modules/.bin/eslint --max-warnings 0
check tsc node_modules/.bin/tsc
check clang-tidy scripts/tidy.sh
((${#failed[@]} == 0)) || fail "these checks failed: ${failed[*]}"
