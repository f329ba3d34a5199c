#!/usr/bin/env bash
# Runs the arena with bots until Ctrl-C or the server's end: scripts/host_match.sh FOLDER PORT [SERVER_FLAG...]
# FOLDER has the programs. If the HTTP port is taken, it picks a free one.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

(($# >= 2)) || fail "usage: scripts/host_match.sh FOLDER PORT [SERVER_FLAG...]"
programs=$1
usual_port=$2
shift 2
logs=$(mktemp -d)
server='' bots=''

# The relay of the log ends by itself, after the server's last words.
# shellcheck disable=SC2317 # The trap calls it.
stop_all() {
  trap '' INT TERM HUP
  for process in $bots $server; do kill "$process" 2>/dev/null || true; done
  wait
  rm -r "$logs"
}
trap stop_all EXIT
trap 'exit 0' INT TERM HUP

# Fails if the server ends before it has named its addresses. Any UDP port will do, since tokens name it.
start_server() {
  : >"$logs/server"
  "$programs/arena" --cells 16 --port 0 --http-port "$@" 2>"$logs/server" &
  server=$!
  until grep -q 'the inspector at ' "$logs/server"; do
    kill -0 "$server" 2>/dev/null || return 1
    sleep 0.1
  done
}

exit_with_server() {
  local status=0
  wait "$server" || status=$?
  server=''
  exit "$status"
}

if ! start_server "$usual_port" "$@" &&
  ! { grep -q "cannot listen for HTTP on .*:$usual_port:" "$logs/server" && start_server 0 "$@"; }; then
  cat "$logs/server" >&2
  exit_with_server
fi

[[ $(<"$logs/server") =~ page\ is\ at\ ([^[:space:]]+)/.*\ inspector\ at\ ([^ ]+/inspector/) ]] ||
  fail "the server's log names no addresses"
url=${BASH_REMATCH[1]}
inspector=${BASH_REMATCH[2]}

# They stay for as long as their flag allows, and leave the low user ids to people.
"$programs/arena_bots" --server "$url" --clients 8 --first-user 1000001 --seconds 1e7 >/dev/null 2>"$logs/bots" &
bots=$!

echo "Play at       $url/"
echo "Inspect at    $inspector"
(
  trap '' INT TERM
  tail -n +1 -s 0.1 -f --pid="$server" "$logs/server" |
    grep --line-buffered -Ev 'clients connect to |page is at |health checks are at |metrics are at ' >&2
) &

wait -n "$server" "$bots" 2>/dev/null || true
! kill -0 "$server" 2>/dev/null || fail "the bots have ended: $(<"$logs/bots")"
exit_with_server
