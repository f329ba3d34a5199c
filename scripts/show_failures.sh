#!/usr/bin/env bash
# Prints what failed in a log: the output of each test that ctest reports as failed, or else the log's end.
set -euo pipefail

most_lines=60
failures=$(awk -v most="$most_lines" '
  /^ *([0-9]+\/[0-9]+ )?Test +#[0-9]+: / { left = / Passed |\*\*\*Skipped/ ? 0 : most }
  /^ +Start +[0-9]+: |^[0-9]+% tests passed/ { left = 0 }
  # Of the report of a Node test, the parts that passed and the frames inside Node say nothing.
  left > 0 && !/^ *(ok [0-9]+ |# |---$|\.\.\.$|duration_ms: |type: )|node:(internal|async_hooks)/ { print; --left }
  /^The following tests FAILED:/ { left = most }' "$1")
if [[ -n $failures ]]; then echo "$failures"; else tail -n "$most_lines" "$1"; fi
