#!/usr/bin/env bash
# Builds and tests the engine on another platform. Arguments after its name go to ctest.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

[[ ${1:-} == debian13 ]] || fail "usage: ./run platforms debian13 [CTEST_FLAG...]"
need debootstrap

as_root=()
((EUID == 0)) || as_root=(sudo)
# It is kept, so that a second run builds only what has changed.
root=$PWD/build/platforms/debian13

if [[ ! -e $root/.complete ]]; then
  say "Making a Debian 13 root in $root"
  "${as_root[@]}" rm -rf --one-file-system "$root"
  mkdir -p "$root"
  "${as_root[@]}" debootstrap --variant=minbase --include=ca-certificates trixie "$root" >/dev/null ||
    fail "debootstrap failed; see $root/debootstrap/debootstrap.log"
  "${as_root[@]}" touch "$root/.complete"
fi

# The root reaches the network as this machine does, and starts no service.
"${as_root[@]}" cp -L /etc/hosts /etc/resolv.conf "$root/etc/"
"${as_root[@]}" cp -rL /usr/local/share/ca-certificates "$root/usr/local/share/"
apt-config dump | { grep -Ei '^Acquire::(https?::Proxy|Check-)' || true; } |
  "${as_root[@]}" tee "$root/etc/apt/apt.conf.d/50host" >/dev/null
printf '#!/bin/sh\nexit 101\n' | "${as_root[@]}" install /dev/stdin "$root/usr/sbin/policy-rc.d"
if command -v micromamba >/dev/null; then "${as_root[@]}" cp -L "$(command -v micromamba)" "$root/usr/local/bin/"; fi

"${as_root[@]}" rsync --archive --no-owner --no-group --delete --exclude={/.git,/build,/node_modules} ./ "$root/shardless/"

# The mounts are private, and so end with the command.
# shellcheck disable=SC2016 # The inner shell expands these.
"${as_root[@]}" unshare --mount bash -ec '
  root=$1 jobs=$2
  mount --bind "$root" "$root"
  for folder in proc sys dev; do mount --rbind "/$folder" "$root/$folder"; done
  chroot "$root" update-ca-certificates >/dev/null
  exec chroot "$root" env -i HOME=/root LANG=C.UTF-8 PATH=/usr/local/bin:/usr/sbin:/usr/bin SHARDLESS_STRICT=ON \
    CMAKE_BUILD_PARALLEL_LEVEL="$jobs" NODE_EXTRA_CA_CERTS=/etc/ssl/certs/ca-certificates.crt /shardless/run test "${@:3}"
' platforms "$root" "$jobs" "${@:2}"
