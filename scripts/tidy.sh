#!/usr/bin/env bash
# Runs clang-tidy on each source, or batch of the engine's, whose path matches the optional regular expression.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

# The engine's files are checked in batches. Clang's analyser looks into the files that a batch includes
# only if its path has this word in it.
export folder=build/lint/UnifiedSource
configure lint "$folder"
# A batch is checked by the settings of the folder that it is in.
cp tests/.clang-tidy "$folder/tests/"
clang_tidy=$(quickest_clang_tidy)
export clang_tidy passed=build/lint/passed
mkdir -p "$passed"
settings=$({
  "$clang_tidy" --version
  find .clang-tidy include src examples bench tests -name .clang-tidy -exec cat {} +
} | sha256sum)

# Prints each source with a hash of all that its result depends on, unless that hash has passed before.
changed_sources() {
  local rule key
  # shellcheck disable=SC2162 # Backslashes continue lines and escape spaces, as in a makefile.
  while read -a rule; do
    [[ ${rule[1]} =~ ${1:-.} ]] || continue
    key=$({
      echo "$settings"
      grep -F "${rule[1]}" "$folder/compile_commands.json"
      cat "${rule[@]:1}"
    } | sha256sum)
    [[ -e $passed/${key%% *} ]] || printf '%s\0%s\0' "${rule[1]}" "${key%% *}"
  done <build/lint/dependencies
}

tidy_one() {
  local output
  if output=$("$clang_tidy" -p "$folder" --quiet "$1" 2>&1); then
    touch "$passed/$2"
  else
    grep -v ' generated\.$' <<<"$output"
    return 1
  fi
}
export -f tidy_one

clang-scan-deps-19 -compilation-database "$folder/compile_commands.json" -j "$jobs" >build/lint/dependencies
changed_sources "$@" | xargs -0 -r -n 2 -P "$jobs" bash -c 'tidy_one "$@"' tidy
