import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { Program, startGame, temporaryFolder } from "../web/support/game.js";
import { until } from "../web/support/wait.js";
import { checkedMetrics, send, startWithApi, stopCleanly } from "./support.js";

test("metrics pass promtool, and count the world's ticks and the gateway's clients", async (t) => {
  const { game, api } = await startWithApi(t, "hello", ["--paused"]);
  assert.match((await send(game.url, "/readyz")).text, /waits for its first tick/);
  await api.get("resume", "");
  const bots = new Program(t, "hello_bots", ["--server", game.url, "--clients", "3", "--seconds", "600"]);
  await api.statusWhen("the bots", (status) => status.entities === 3);
  const { tick } = await api.get("pause", "");
  const metrics = await checkedMetrics(game.url);
  assert.equal(metrics.shardless_world_up, 1);
  assert.equal(metrics.shardless_tick, tick);
  assert.equal(metrics['shardless_tick_duration_seconds_bucket{le="+Inf"}'], tick);
  assert.equal(metrics['shardless_worker_entities{worker="0"}'], 3);
  assert.equal(metrics.shardless_gateway_clients, 3);
  assert.ok(metrics.shardless_gateway_packets_sent_total > metrics.shardless_gateway_packets_lost_total);
  assert.equal((await send(game.url, "/readyz")).status, 200);
  await bots.stop();
  await stopCleanly(game);
});

test("an overrun says where the time went, in a log that is JSON to its last line", async (t) => {
  const game = await startGame(t, "walkers", ["--tick-hz", "1e9", "--walkers", "1000", "--cells", "1", "--log-format", "json"]);
  await game.waitForLog(/slower than real time.*\n/);
  await stopCleanly(game);
  const records = game.log.trim().split("\n").map((line) => JSON.parse(line));
  const warning = records.find(({ level }) => level === "warning");
  assert.match(warning.message, /the time went to .* \([\d.]+ ms\)/);
  assert.ok(Math.abs(Date.parse(warning.time) - Date.now()) < 600_000);
  assert.match(records.at(-1).message, /state hash/);

  const failing = new Program(t, "walkers", ["--ticks", "9", "--mishap", "throw", "--log-format", "json"]);
  assert.equal(await failing.ended, 1);
  const { level, message } = JSON.parse(failing.log);
  assert.deepEqual([level, message.includes("tripped\nand fell")], ["error", true]);
});

test("a trace has each phase, cell and system of each tick, nested by thread, and changes no result", async (t) => {
  const file = join(temporaryFolder(), "trace.json");
  const flags = ["--ticks", "3", "--cells", "4", "--threads", "2", "--report", "-"];
  const [plain, traced] = [flags, [...flags, "--trace", file]].map((words) => new Program(t, "walkers", words));
  assert.deepEqual([await plain.ended, await traced.ended], [0, 0]);
  assert.equal(JSON.parse(traced.output).state_hash, JSON.parse(plain.output).state_hash);

  const spans = JSON.parse(readFileSync(file, "utf8")).filter(({ ph }) => ph === "X");
  for (const tick of [1, 2, 3]) {
    const own = spans.filter(({ args }) => args.tick === tick);
    assert.deepEqual(
      [...new Set(own.map(({ name }) => name))].sort(),
      ["balance", "cell", "commit", "count", "deliver", "exchange", "index", "publish", "run", "tick", "walk"],
    );
    assert.ok(new Set(own.filter(({ name }) => name === "walk").map(({ args }) => args.cell)).size > 1);
  }
  const ends = ({ ts, dur }) => ts + dur;
  for (const outer of spans) {
    const within = spans.filter(({ tid, ts }) => tid === outer.tid && ts > outer.ts && ts < ends(outer) - 0.001);
    for (const inner of within) assert.ok(ends(inner) <= ends(outer) + 0.001, `${inner.name} outlasts ${outer.name}`);
  }
});

test("a trace that cannot be written ends with a warning, and the world goes on", async (t) => {
  const program = new Program(t, "walkers", ["--ticks", "3", "--trace", "/dev/full"]);
  assert.equal(await program.ended, 0);
  assert.match(program.log, /the trace ends here, since .* No space left/);
});

test("a game without clients takes another port if the usual one is taken, but never if it was given one", async (t) => {
  const first = await startGame(t, "walkers", []);
  const second = new Program(t, "walkers", ["--http-port", new URL(first.url).port]);
  assert.equal(await second.ended, 1);
  assert.match(second.log, /cannot listen for HTTP/);

  const pair = [0, 1].map(() => new Program(t, "walkers", []));
  const urls = await Promise.all(pair.map(async (program) => (await program.waitForLog(/(http:\S+)\/metrics/))[1]));
  assert.notEqual(urls[0], urls[1]);
  for (const url of urls) await until("readiness", async () => (await send(url, "/readyz")).status === 200);
});
