// What release 0.1 made, given to this build's programs and browser client.

import assert from "node:assert/strict";
import { copyFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import test from "node:test";
import { fileURLToPath } from "node:url";

import { Program, startGame, temporaryFolder } from "../web/support/game.js";

const kept = (name) => fileURLToPath(new URL(`0.1/${name}`, import.meta.url));

async function outputOf(t, name, flags) {
  const program = new Program(t, name, flags);
  assert.equal(await program.ended, 0, program.log);
  return program.output;
}

test("its config file means the same", async (t) => {
  const game = new Program(t, "ferry", ["--config", kept("config.toml")]);
  assert.equal(await game.ended, 0, game.log);
  const { ticks, seed, threads, simd, entities, result } = JSON.parse(game.output);
  assert.deepEqual(
    { ticks, seed, threads, simd, entities, result },
    { ticks: 25, seed: 7, threads: 2, simd: "scalar", entities: 60, result: { visits: 0, spacing: 1.5 } },
  );
  const written = (name) => readFileSync(join(game.folder, name), "utf8");
  assert.match(written("kept.db"), /^SQLite format 3/);
  assert.match(written("crates.csv"), /^tick,entity,field,value\r?\n.*^25,#[0-9a-f]{16},Crate\.tilt,-59\r?$/ms);
  assert.match(written("trace.json"), /"commit"/);
});

test("the command verifies its world, and the game resumes it", async (t) => {
  const world = join(temporaryFolder(), "world.db");
  copyFileSync(kept("world.db"), world);
  await outputOf(t, "shardless", ["verify", world]);
  assert.match(await outputOf(t, "shardless", ["export", world]), /"crate 59"/);
  const report = JSON.parse(await outputOf(t, "ferry", ["--world", world, "--ticks", "1000", "--report", "-"]));
  assert.equal(report.result.visits, 1);
});

test("the command lists and copies its journal, which has a gateway's inputs", async (t) => {
  const [world, copy] = ["world.db", "copy.db"].map((name) => join(temporaryFolder(), name));
  copyFileSync(kept("world.db"), world);
  await outputOf(t, "shardless", ["copy", world, copy]);
  for (const file of [world, copy]) {
    await outputOf(t, "shardless", ["verify", file]);
    const { journal } = JSON.parse(await outputOf(t, "shardless", ["list", "--json", file]));
    assert.deepEqual(journal, [{ first_tick: 1, last_tick: 74, inputs: 6, build: "cda60b052219d1a6-60a28964" }]);
  }
});

test("its C program works", async (t) => {
  const game = await startGame(t, "ferry");
  const labels = (await outputOf(t, "ferry_watcher", [game.url])).trimEnd().split("\n");
  assert.deepEqual(new Set(labels), new Set(Array.from({ length: 60 }, (_, number) => `crate ${number}`)));
});

test("its script for the browser client works", async (t) => {
  const game = await startGame(t, "ferry");
  const output = await outputOf(t, process.execPath, [kept("visitor.js"), game.url]);
  assert.equal(output, "42 sees 60 crates\nNote ahoy -5\ncrate 9 is destroyed\nwalked\nthe client has left\n");
});
