# shellcheck shell=bash
# The packages that each job needs, on Debian 12 and 13.

# Prints 12 or 13, or nothing on any other system.
debian_version() {
  if grep -qsx ID=debian /etc/os-release; then sed -n 's/^VERSION_ID="\(1[23]\)"$/\1/p' /etc/os-release; fi
}

packages_for() {
  # Debian 12's default Boost is too old.
  local boost=1.81
  [[ $(debian_version) != 13 ]] || boost=1.83
  case $1 in
    engine)
      echo g++ cmake ninja-build ccache pkgconf libabsl-dev libfmt-dev libglm-dev libhwy-dev libtbb-dev \
        libxxhash-dev libcli11-dev libtomlplusplus-dev nlohmann-json3-dev libspdlog-dev libpng-dev \
        libsqlite3-dev libzstd-dev "libboost$boost-dev" libssl-dev libsodium-dev prometheus-cpp-dev \
        liburiparser-dev rapidjson-dev zlib1g-dev
      ;;
    nats) echo libnats-dev ;;
    cluster) echo libnats-dev nats-server openssl iproute2 ;;
    examples) echo libbullet-dev libsdl2-dev ;;
    mpi) echo libopenmpi-dev openmpi-bin ;;
    lammps) echo lammps ;;
    benchmarks) echo ca-certificates ;;
    tests) echo libgtest-dev libgmock-dev librapidcheck-dev mold zstd ;;
    node) if ! hash node npm 2>/dev/null; then echo nodejs npm; fi ;;
    browser) echo chromium fonts-liberation ;;
    desktop) echo xvfb xdotool ;;
    consumers) echo curl git make wget ;;
    lint) echo clang-19 clang-format-19 clang-tidy-19 clang-tools-19 shellcheck ;;
    debootstrap) echo debootstrap rsync ca-certificates ;;
    sanitizers) echo clang-19 libclang-rt-19-dev llvm-19 ;;
    *) fail "there is no package group '$1'" ;;
  esac
}

is_installed() { dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null | grep -qx installed; }

# need GROUP...
need() {
  local group package packages missing=() as_root=()
  for group in "$@"; do
    packages=$(packages_for "$group")
    for package in $packages; do
      is_installed "$package" || [[ " ${missing[*]:-} " == *" $package "* ]] || missing+=("$package")
    done
  done
  ((${#missing[@]} > 0)) || return 0

  if [[ -z $(debian_version) ]]; then
    say "This is not Debian 12 or 13, so nothing is installed. You need your system's equivalents of: ${missing[*]}"
    return 0
  fi
  if ((EUID != 0)); then
    command -v sudo >/dev/null || fail "sudo is missing; as root, run: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  say "Installing with apt: ${missing[*]}"
  # One unreachable source fails the update, though the others may have all that is needed.
  "${as_root[@]}" apt-get update -qq >&2 || say "apt-get update failed; trying the lists at hand"
  # --no-remove: a conflict with one of the user's own packages is theirs to settle.
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends --no-remove "${missing[@]}" >/dev/null ||
    fail "apt could not install them; as root, run: apt-get install ${missing[*]}"
  if [[ " ${missing[*]} " == *" nats-server "* ]]; then
    say "Turning off the service that nats-server comes with, since Shardless starts servers of its own"
    "${as_root[@]}" systemctl disable --now nats-server >/dev/null 2>&1 ||
      say "systemctl could not; if a service runs on port 4222, it is that one"
  fi
}

# Unpacks promtool into build/tools/, unless it is on the PATH. On Debian 12, installing it would start a service.
need_promtool() {
  local folder=build/tools
  if command -v promtool >/dev/null || [[ -x $folder/promtool ]]; then return 0; fi
  if [[ -z $(debian_version) ]]; then
    say "This is not Debian 12 or 13, so promtool is not fetched. It comes with Prometheus."
    return 0
  fi
  local download package=prometheus
  [[ $(debian_version) == 12 ]] || package=promtool
  say "Unpacking promtool from Debian's $package package"
  download=$(mktemp -d)
  mkdir -p "$folder"
  if (cd "$download" && apt-get download -qq -o APT::Sandbox::User="$(id -un)" "$package"); then
    dpkg --fsys-tarfile "$download"/*.deb | tar -x -C "$folder" --strip-components=3 ./usr/bin/promtool
  else
    say "apt could not fetch it; try again after apt-get update"
  fi
  rm -r "$download"
}

# Installs what package-lock.json lists into node_modules/, unless that is up to date.
need_node_modules() {
  local installed=node_modules/.installed-lock.json
  if cmp -s package-lock.json "$installed"; then return 0; fi
  if ! command -v npm >/dev/null; then
    say "npm is missing, so the tools for JavaScript are not installed"
    return 0
  fi
  say "Installing the tools for JavaScript with npm ci"
  npm ci --ignore-scripts --no-audit --no-fund >&2 || fail "npm ci failed"
  cp package-lock.json "$installed"
}

# Prints the clang-tidy to use. Version 22 does not look into system headers, and so takes half the time of Debian's.
quickest_clang_tidy() {
  local prefix=$PWD/build/tools/clang
  if [[ ! -x $prefix/bin/clang-tidy ]] && command -v micromamba >/dev/null; then
    say "Fetching clang-tidy 22 from conda-forge into $prefix"
    micromamba create --yes --quiet --prefix "$prefix" -c conda-forge clang-tools=22.1 clang-22=22.1 >&2 ||
      say "That failed, so Debian's is used"
  fi
  if [[ -x $prefix/bin/clang-tidy ]]; then echo "$prefix/bin/clang-tidy"; else echo clang-tidy-19; fi
}
