import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { Program, temporaryFolder } from "../web/support/game.js";
import { until } from "../web/support/wait.js";
import { send, startWithApi, stopCleanly, sum, wholeMap } from "./support.js";

test("a paused world tells of itself, and runs exactly the steps that are asked for", async (t) => {
  const { game, api } = await startWithApi(t, "walkers", ["--paused", "--cells", "16", "--speed", "5"]);
  const { name, systems, components } = await api.get("game");
  assert.equal(name, "walkers");
  assert.deepEqual(systems[0].writes, ["Position", "Walker"]);
  assert.deepEqual(systems[1].after.map(({ system }) => system), [0]);
  assert.equal(components.find((component) => component.name === "Walker").type.struct.steps, "uint64");

  assert.equal((await api.get("status")).tick, 0);
  assert.equal((await api.step(7)).tick, 7);
  assert.deepEqual((await api.get("status?since=4")).ticks.map(({ tick }) => tick), [5, 6, 7]);
  assert.ok((await api.get("systems")).systems[0].total_seconds > 0);
  assert.equal((await api.get("workers")).workers[0].entities, 64);
  const { box } = await api.get("extent");
  assert.deepEqual([box.min.x, box.max.x], [35, 665]);

  const listed = await api.get(wholeMap);
  assert.deepEqual([...listed.entities.id].sort(), (await api.get("entities?limit=1000&component=Walker")).ids);
  assert.deepEqual(listed.kinds, [["Position", "Walker"]]);
  listed.entities.u.forEach((x, index) => {
    const { bounds } = listed.cells[listed.entities.cell[index]];
    assert.ok(bounds.min.x <= x && x <= bounds.max.x);
  });
  const { density, entities } = await api.get(`${wholeMap}&limit=63&columns=2&rows=2`);
  assert.equal(entities, null);
  assert.deepEqual([...Buffer.from(density.counts, "base64")], [0, 0, 0, 0, 0, 0, 64, 0]);

  await until("a handover", async () => {
    const { ticks } = await api.step(1);
    assert.equal(sum((await api.get(wholeMap)).handovers.map(({ count }) => count)), ticks[0].handovers);
    return ticks[0].handovers > 0;
  });
  const { tick } = await api.get("resume", "");
  await api.statusWhen("more ticks", (status) => status.tick > tick + 3);
  await stopCleanly(game);
});

test("an edit is journalled, so that the past and a replay have it too", async (t) => {
  const world = ["--world", join(temporaryFolder(), "world.db"), "--hash-every", "1"];
  const { game, api } = await startWithApi(t, "walkers", ["--paused", ...world]);
  await api.step(3);
  const [id] = (await api.get("entities")).ids;
  const huge = "18446744073709551615";
  assert.equal((await api.get(`entities/${id}`, { component: "Walker", field: "company", value: huge })).tick, 4);
  assert.equal((await api.get("queues")).queues.find(({ name }) => name === "inputs").size, 1);
  await api.step(1);
  const edited = await api.component(id, "Walker");
  assert.deepEqual([edited.steps, edited.company], [4, huge]);
  const { state_hash: hashAfterEdit } = await api.get("hash");
  await api.step(20);
  await until("the first snapshot to be written", async () => (await api.call("snapshot", "")).status === 200);
  await api.step(6);
  const { state_hash: lastHash } = await api.get("hash");
  // It is not in the file yet.
  assert.equal((await api.get("hash?at=30")).state_hash, lastHash);

  await until("the file", async () => {
    const history = await api.get("history");
    return history.last_tick === 30 && history.snapshots.includes(24);
  });
  assert.equal((await api.component(id, "Walker", "?at=3")).company, 0);
  assert.equal((await api.get("hash?at=4")).state_hash, hashAfterEdit);
  assert.match((await api.call("hash?at=31")).error, /up to 30/);
  await api.get(`entities/${id}`, { component: "Walker", field: "number", value: 5 });
  await stopCleanly(game);
  assert.match(game.log, /last edits still wait/);

  const replay = new Program(t, "walkers", [...world, "--replay", "--report", "-"]);
  assert.equal(await replay.ended, 0, replay.log);
  assert.equal(JSON.parse(replay.output).state_hash, lastHash);

  const saved = await startWithApi(t, "walkers", [...world, "--replay", "--paused"]);
  assert.equal((await saved.api.call(`entities/${id}`, { component: "Walker", value: {} })).status, 409);
  assert.equal((await saved.api.step(1000)).tick, 30);
  assert.equal((await saved.api.get("hash?at=4")).state_hash, hashAfterEdit);
  await stopCleanly(saved.game);

  const resumed = await startWithApi(t, "walkers", ["--paused", ...world]);
  await resumed.api.get(`entities/${id}`, { component: "Walker", field: "company", value: 6 });
  await resumed.game.stop("SIGKILL");
  const recovered = await startWithApi(t, "walkers", ["--paused", ...world]);
  const { edits } = await recovered.api.get("edits");
  assert.deepEqual(edits.map(({ field, value, tick }) => [field, value, tick]), [["number", 5, 31], ["company", 6, 31]]);
  await recovered.api.step(1);
  const { number, company } = await recovered.api.component(id, "Walker");
  assert.deepEqual([number, company], [5, 6]);
  await stopCleanly(recovered.game);
});

test("a long replay holds up neither the history, nor the next tick that its viewer asks for", async (t) => {
  const brake = join(temporaryFolder(), "brake");
  const flags = ["--paused", "--world", "world.db", "--brake", brake, "--recovery-seconds", "3600"];
  const { game, api } = await startWithApi(t, "troubles", flags);
  const [id] = (await api.get("entities")).ids;
  await api.get(`entities/${id}`, { component: "Rock", field: "weight", value: 1 });
  await api.step(2000);
  await api.statusWhen("the journal", (status) => status.durable_tick === 2000);

  // Each tick of the replay now takes 100 ms.
  writeFileSync(brake, "");
  const far = api.call("hash?at=1999&viewer=a");
  await until("the replay", () => game.output.includes("braking"));
  assert.equal((await api.get("history")).last_tick, 2000);
  assert.equal((await api.get("hash?at=0&viewer=a")).tick, 0);
  assert.equal((await far).status, 503);
  await stopCleanly(game);
});

test("a bad request is refused with its cause, and changes nothing", async (t) => {
  const { game, api } = await startWithApi(t, "walkers", ["--paused"]);
  const [id] = (await api.get("entities")).ids;
  const edit = (component, field, value) => [`entities/${id}`, { component, field, value }];
  for (const [status, cause, ...request] of [
    [404, /no GET nothing/, "nothing"],
    [404, /no POST status/, "status", ""],
    [404, /no entity 0000000000000001/, "entities/1"],
    [404, /no such gateway/, "gateways/1"],
    [400, /hexadecimal/, "entities/%ff%22"],
    [400, /no parameter 'limt'/, "entities?limt=3"],
    [400, /limit takes a whole number from 0 to 1000/, "entities?limit=1001"],
    [400, /no component 'Wlaker'/, "entities?component=Wlaker"],
    [400, /is missing/, "map"],
    [400, /right must be above left/, "map?left=1&right=1&bottom=0&top=1"],
    [400, /top takes a finite number/, "map?left=0&right=1&bottom=0&top=nan"],
    [400, /layer takes/, `${wholeMap}&layer=1`],
    [400, /not JSON/, "step", "{"],
    [400, /ticks: expected a whole number/, "step", { ticks: 0 }],
    [400, /over the limit/, "step", " ".repeat(300_000)],
    [400, /no field "pace"/, ...edit("Walker", "pace", 1)],
    [400, /value: expected a whole number/, ...edit("Walker", "number", 2 ** 31)],
    [400, /not finite/, ...edit("Position", "x", "nan")],
    [400, /has no Reach/, ...edit("Reach", "min.x", -1)],
    [409, /not kept/, "snapshot", ""],
    [409, /not kept/, "hash?at=0"],
  ]) {
    const answer = await api.call(...request);
    assert.match(answer.error, cause);
    assert.equal(answer.status, status, answer.error);
  }
  assert.equal((await api.get("status")).tick, 0);
  assert.equal(sum((await api.get("queues")).queues.map(({ size }) => size)), 0);
  await stopCleanly(game);
});

test("a stuck world stays alive, and requests past the limit are refused at once", async (t) => {
  const { game, api } = await startWithApi(t, "walkers", ["--mishap", "hang"]);
  await until("the hang", () => game.output.includes("hanging"));
  const calls = Array.from({ length: 65 }, () => api.call("status").catch(() => ({})));
  assert.equal((await Promise.race(calls)).status, 429);
  assert.equal((await send(game.url, "/healthz")).status, 200);
  await game.stop("SIGKILL");
});

test("a layer shows its own cells and the time of its systems", async (t) => {
  const { game, api } = await startWithApi(t, "walkers", ["--paused", "--mishap", "late-layer"]);
  await api.step(2);
  const { layers, systems } = await api.get("game");
  assert.deepEqual(layers.map(({ name }) => name), ["base", "pondering"]);
  const ponder = systems.findIndex(({ layer }) => layer === 1);
  assert.ok((await api.get("systems")).systems[ponder].last_ms >= 400);
  const { cells, count } = await api.get(`${wholeMap}&layer=1`);
  assert.deepEqual([count, sum(cells.map(({ entities }) => entities))], [64, 64]);
  await stopCleanly(game);
});
