// What `./run demo` does once it has built the programs.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:net";
import { dirname } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

import { Program, programPath } from "../web/support/game.js";
import { until } from "../web/support/wait.js";
import { Api, send } from "./support.js";

process.env.HOST_MATCH_PROGRAM = fileURLToPath(new URL("../../scripts/host_match.sh", import.meta.url));

function host(t, port, flags) {
  return new Program(t, "host_match", [dirname(programPath("arena")), `${port}`, "--threads", "1", ...flags]);
}

async function startMatch(t, port) {
  const match = host(t, port, ["--ai", "0"]);
  await match.waitForLog(/serving at/);
  const [, url] = /^Play at +(http:\S+)\/\nInspect at +\1\/inspector\/\n$/.exec(match.output);
  const children = readFileSync(`/proc/${match.pid}/task/${match.pid}/children`, "utf8").trim().split(" ").map(Number);
  return { match, url, children };
}

function assertGone(processes) {
  for (const id of processes) assert.throws(() => process.kill(id, 0), { code: "ESRCH" });
}

test("a match with bots starts although its port is taken, and Ctrl-C ends all of it", async (t) => {
  const squatter = createServer().listen(0, "127.0.0.1");
  await once(squatter, "listening");
  t.after(() => squatter.close());
  const { match, url, children } = await startMatch(t, squatter.address().port);
  const api = new Api(url);
  await until("the bots", async () => (await api.get("entities?component=Avatar")).count === 8);
  assert.equal((await api.get("entities?component=Badge")).count, 8);
  assert.ok((await api.get("status")).cells >= 16);
  assert.equal((await send(url, "/inspector/")).status, 200);

  assert.equal(await match.stop("SIGINT"), 0, match.log);
  assert.match(match.log, /stopped at tick/);
  assertGone(children);
});

test("the server's death ends the bots, and fails the command", async (t) => {
  const { match, children } = await startMatch(t, 0);
  process.kill(children.find((id) => readFileSync(`/proc/${id}/comm`, "utf8") === "arena\n"), "SIGKILL");
  assert.equal(await match.ended, 137);
  assertGone(children);
});

test("a flag that the server refuses ends the command with the server's error", async (t) => {
  const match = host(t, 0, ["--dance"]);
  assert.equal(await match.ended, 2);
  assert.match(match.log, /--dance/);
});
