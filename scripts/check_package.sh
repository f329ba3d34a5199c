#!/usr/bin/env bash
# Installs the .deb for a while, and builds games outside the checkout in each way that users do.
# An argument picks one test of tests/package.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

! is_installed shardless || fail "this would replace the installed package shardless; remove that first"
need engine cluster mpi examples tests node browser consumers
need_node_modules
build test build ferry hello
scripts/package.sh >/dev/null

as_root=()
((EUID == 0)) || as_root=(sudo)
trap '"${as_root[@]}" dpkg --purge shardless >/dev/null' EXIT
"${as_root[@]}" dpkg --install build/packages/*.deb >/dev/null

status=0
for test in tests/package/*"${1:-}"*.test.js; do
  CMAKE_BUILD_PARALLEL_LEVEL=$jobs PATH=$PATH:/usr/sbin node --test "$test" || status=1
done
exit "$status"
