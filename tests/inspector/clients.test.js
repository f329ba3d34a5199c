import assert from "node:assert/strict";
import { test } from "node:test";

import { Program } from "../web/support/game.js";
import { until } from "../web/support/wait.js";
import { startWithApi, stopCleanly } from "./support.js";

test("a gateway searches and sorts all its clients before it cuts out a page", async (t) => {
  const { game, api } = await startWithApi(t, "hello", []);
  const bots = (first, count) =>
    new Program(t, "hello_bots", `--server ${game.url} --first-user ${first} --clients ${count} --seconds 600`.split(" "));
  const path = `gateways/${(await api.get("gateways")).gateways[0].id}`;
  const users = async (query) => (await api.get(`${path}?${query}`)).list.map(({ user }) => user);
  const early = bots(100, 1);
  await until("traffic", async () => (await api.get(path)).list[0]?.sent_per_second > 0);
  const late = bots(8, 4);
  await until("all", async () => (await api.get(path)).matches === 5);

  assert.deepEqual(await users(""), ["8", "9", "10", "11", "100"]);
  assert.deepEqual(await users("after=9&limit=2"), ["10", "11"]);
  assert.deepEqual(await users("sort=-seconds&limit=1"), ["100"]);
  assert.deepEqual(await users("sort=seconds&offset=4"), ["100"]);
  assert.deepEqual(await users("sort=-user&offset=1&limit=2"), ["11", "10"]);
  assert.deepEqual(await users("user=10"), ["10", "100"]);
  const beyond = await api.get(`${path}?user=1&offset=18446744073709551615`);
  assert.deepEqual([beyond.matches, beyond.list], [3, []]);
  assert.match((await api.call(`${path}?sort=speed`)).error, /sort takes one of .*round_trip_ms.* not 'speed'/);
  await Promise.all([early.stop(), late.stop()]);
  await stopCleanly(game);
});
