import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import test from "node:test";

import { Program, startGame, temporaryFolder } from "../../web/support/game.js";

test("a C program plays, and comes back by WebSocket to a restarted server", async (t) => {
  const game = await startGame(t, "ferry", ["--cells", "4"]);
  const token = join(temporaryFolder(), "token");
  writeFileSync(token, Buffer.from(await (await fetch(`${game.url}/token?user=77`)).arrayBuffer()));
  const rooms = await startGame(t, "rooms");
  const program = new Program(t, "c_client", [game.url, token, rooms.url]);
  await program.waitForLog(/restart the server/);
  await game.stop();
  await startGame(t, "ferry", ["--http-port", new URL(game.url).port]);
  assert.equal(await program.ended, 0, program.log);
});

test("the library exports the header's functions, and nothing else", () => {
  const header = readFileSync(new URL("../../../include/shardless/c/client.h", import.meta.url), "utf8");
  const declared = [...header.matchAll(/^SHARDLESS_API [^(]*?(\w+)\(/gm)].map(([, name]) => name);
  const flags = ["--dynamic", "--defined-only", "--format=just-symbols", process.env.LIBRARY];
  const exported = execFileSync(process.env.NM, flags, { encoding: "utf8" }).trimEnd().split("\n");
  assert.deepEqual(exported.sort(), declared.sort());
});
