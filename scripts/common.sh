# shellcheck shell=bash
# Sourced first by every command. It moves to the root of the repository.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

say() { echo "==> $*" >&2; }

fail() {
  echo "run: $*" >&2
  exit 1
}

jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}

# configure PRESET FOLDER
configure() {
  local cache=$2/CMakeCache.txt flags=(--log-level=NOTICE)
  if command -v ccache >/dev/null; then flags+=(-DCMAKE_CXX_COMPILER_LAUNCHER=ccache); fi
  # CMake refuses a folder that was made by another generator, or before the repository was moved.
  if [[ -f $cache ]] && ! { grep -qxF CMAKE_GENERATOR:INTERNAL=Ninja "$cache" &&
    grep -qxF "CMAKE_HOME_DIRECTORY:INTERNAL=$PWD" "$cache"; }; then
    flags+=(--fresh)
  fi
  cmake --preset "$1" "${flags[@]}" >/dev/null
}

# build PRESET FOLDER [TARGET...]
build() {
  configure "$1" "$2"
  local targets=("${@:3}")
  cmake --build "$2" --parallel "$jobs" --target "${targets[@]:-all}" >&2
}

# shellcheck source=scripts/packages.sh
source scripts/packages.sh
