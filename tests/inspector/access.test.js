import assert from "node:assert/strict";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";

import { Program, temporaryFolder } from "../web/support/game.js";
import { until } from "../web/support/wait.js";
import { send, startWithApi, stopCleanly } from "./support.js";

const token = "a-token-of-enough-letters";

function fileWith(text) {
  const path = join(temporaryFolder(), "secret");
  writeFileSync(path, text);
  return path;
}

async function statusOf(url, headers = {}) {
  const { status } = await until("the world", async () => {
    const response = await send(url, "/inspector/api/status", { headers });
    return response.status !== 503 && response;
  });
  return status;
}

test("without a token, only this machine's own pages and programs get in", async (t) => {
  const { game, api } = await startWithApi(t, "walkers", []);
  const { port } = new URL(game.url);
  assert.equal(await statusOf(game.url, { host: `localhost:${port}`, origin: `http://localhost:${port}` }), 200);
  for (const headers of [
    { host: `rebound.example:${port}` },
    { origin: "https://other.example" },
    { origin: "http://127.0.0.1:1" },
    { origin: "null" },
    { "sec-fetch-site": "cross-site" },
    { "x-forwarded-for": "192.0.2.1" },
  ]) {
    assert.equal(await statusOf(game.url, headers), 403, JSON.stringify(headers));
    assert.equal((await send(game.url, "/metrics", { headers })).status, 403);
    assert.equal((await send(game.url, "/inspector/api/pause", { method: "POST", headers })).status, 403);
  }
  assert.equal((await api.get("status")).paused, false);
  assert.match((await send(game.url, "/inspector/")).headers["content-security-policy"], /frame-ancestors 'none'/);
  assert.equal((await send(game.url, "/")).headers.location, "inspector/");
  await stopCleanly(game);
});

test("a port that is open to players has neither inspector nor metrics, which move to one on loopback", async (t) => {
  const key = join(temporaryFolder(), "key");
  assert.equal(await new Program(t, "shardless", ["key", key]).ended, 0);
  for (const flags of [["--key-file", key], ["--bind", "0.0.0.0"]]) {
    const { game } = await startWithApi(t, "walkers", flags);
    const open = `http://127.0.0.1:${new URL(game.url).port}`;
    const [, own] = await game.waitForLog(/inspector at (http:\/\/127\.0\.0\.1:\d+)/);
    assert.equal(await statusOf(own), 200);
    assert.equal(await statusOf(open), 404);
    assert.equal((await send(open, "/inspector/")).status, 404);
    assert.equal((await send(open, "/metrics")).status, 404);
    assert.match((await send(own, "/metrics")).text, /shardless_world_up 1/);
    assert.equal((await send(open, "/readyz")).status, 200);
    await stopCleanly(game);
  }
});

test("with a token, even this machine must show it, and a host name must be listed", async (t) => {
  const file = fileWith(`\ufeff${token}\r\n`);
  const config = fileWith(`inspector-token-file = "${file}"\ninspector-hosts = ["ops.example", "lab.example"]`);
  const { game } = await startWithApi(t, "walkers", ["--config", config]);
  const authorization = `Bearer ${token}`;
  assert.equal(await statusOf(game.url), 401);
  assert.equal(await statusOf(game.url, { authorization: `${authorization.slice(0, -1)}x` }), 401);
  assert.equal(await statusOf(game.url, { authorization }), 200);
  assert.equal(await statusOf(game.url, { authorization, host: "Ops.example", origin: "https://ops.example" }), 200);
  assert.equal(await statusOf(game.url, { authorization, host: "other.example" }), 403);
  assert.equal(await statusOf(game.url, { authorization, origin: "https://other.example" }), 403);
  assert.equal((await send(game.url, "/inspector/")).status, 200);
  assert.equal((await send(game.url, "/metrics")).status, 401);
  assert.equal((await send(game.url, "/metrics", { headers: { authorization } })).status, 200);
  assert.equal((await send(game.url, "/readyz")).status, 200);
  assert.ok(!game.log.includes(token));
  await stopCleanly(game);
});

test("flags that would expose the inspector, or cannot work, are refused", async (t) => {
  const served = fileWith(token);
  for (const [cause, ...flags] of [
    [/needs --inspector-token-file/, "--inspector-address", "0.0.0.0:0"],
    [/needs --inspector-token-file/, "--inspector-hosts", "ops.example"],
    [/at least 16/, "--inspector-token-file", fileWith("short")],
    [/--inspector-address: /, "--inspector-address", "nowhere"],
    [/--web-root: .* is no folder/, "--web-root", fileWith("")],
    [/would give --inspector-token-file to anyone/, "--inspector-token-file", served, "--web-root", dirname(served)],
    [/--paused needs the inspector/, "--paused", "--ticks", "5"],
  ]) {
    const program = new Program(t, "walkers", ["--http-port", "0", ...flags]);
    assert.equal(await program.ended, 2);
    assert.match(program.log, cause);
  }
});

test("a game's folder is served, but nothing that is hidden or outside it", async (t) => {
  const root = temporaryFolder();
  mkdirSync(join(root, "my art"));
  writeFileSync(join(root, "index.html"), "home");
  writeFileSync(join(root, "my art", "index.html"), "gallery");
  writeFileSync(join(root, "game.js"), "export {};");
  writeFileSync(join(root, ".env"), token);
  const outside = fileWith(token);
  symlinkSync(outside, join(root, "link"));
  const { game } = await startWithApi(t, "walkers", ["--web-root", root]);

  assert.equal((await send(game.url, "/")).text, "home");
  assert.equal((await send(game.url, "/my%20art")).headers.location, "./my%20art/");
  assert.equal((await send(game.url, "/my%20art/")).text, "gallery");
  const script = await send(game.url, "/game.js");
  assert.match(script.headers["content-type"], /^text\/javascript/);
  const cached = { headers: { "if-none-match": script.headers.etag } };
  assert.equal((await send(game.url, "/game.js", cached)).status, 304);
  writeFileSync(join(root, "game.js"), "export default 1;");
  assert.equal((await send(game.url, "/game.js", cached)).text, "export default 1;");
  for (const path of ["/.env", "/link", `/${outside}`, "/missing"]) assert.equal((await send(game.url, path)).status, 404);
  assert.equal((await send(game.url, `/%2e%2e/..${outside}`)).status, 400);
  await stopCleanly(game);
});
