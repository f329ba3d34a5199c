#!/usr/bin/env bash
# Runs a game as three workers on a NATS server of its own, and kills a worker and then the coordinator.
# Prints, as JSON, how long it took each time until the rest had run a tick after their replay.
set -euo pipefail

folder=$(mktemp -d)
log=$folder/log
touch "$log"

clean_up() {
  # shellcheck disable=SC2046
  kill -KILL $(jobs -p) 2>/dev/null || true
  wait 2>/dev/null
  rm -rf "$folder"
}
trap clean_up EXIT

# It dies with this script, even if that is killed.
start() { setpriv --pdeathsig KILL "$@" >>"$log" 2>&1 & }

# Waits until the log matches a pattern, which may span lines.
await() {
  local deadline=$((SECONDS + 60))
  until [[ $(<"$log") =~ $1 ]]; do
    if ((SECONDS > deadline)); then
      echo "waited in vain for '$1' in:" >&2
      cat "$log" >&2
      exit 1
    fi
    sleep 0.02
  done
}

progress=$'.*\ntick [0-9]+ '

# Sets `coordinator`. A second line of progress shows that the world is past what the last death took back.
await_steady() {
  await "^.*:([0-9]+)] .info] coordinating epoch [0-9]+ with $1 worker$progress$progress"
  coordinator=${BASH_REMATCH[1]}
}

# Kills a process, and sets `pause_ms` once the world runs on so many workers.
time_death() {
  local began=${EPOCHREALTIME/[.,]/}
  echo "killing $1" >>"$log"
  kill -KILL "$1"
  wait "$1" 2>/dev/null || true
  await "killing $1.*coordinating epoch [0-9]+ with $2 worker$progress"
  pause_ms=$(((${EPOCHREALTIME/[.,]/} - began) / 1000))
}

PATH=$PATH:/usr/sbin start nats-server --addr 127.0.0.1 --port -1 --jetstream --store_dir "$folder"
await 'client connections on (127\.0\.0\.1:[0-9]+).*Server is ready'
address=nats://${BASH_REMATCH[1]}

workers=()
for _ in 1 2 3; do
  start "$@" --cluster "$address" --expect-workers 3 --threads 1 --progress lines
  workers+=($!)
done

await_steady 3
time_death $((workers[0] == coordinator ? workers[1] : workers[0])) 2
worker_ms=$pause_ms
await_steady 2
time_death "$coordinator" 1
echo "{\"worker_ms\": $worker_ms, \"coordinator_ms\": $pause_ms}"
