import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { Program, temporaryFolder } from "../web/support/game.js";
import { until } from "../web/support/wait.js";
import { Api, checkedMetrics, send, startWithApi, stopCleanly, sum, wholeMap } from "./support.js";

const processOf = ({ label }) => Number(label.split(":").at(-1));

test("a cluster answers as one process does, and stays paused when its coordinator is killed", async (t) => {
  const trace = join(temporaryFolder(), "trace.json");
  const flags = ["--cells", "16", "--walkers", "1000", "--paused", "--seed", "1"];
  const lone = await startWithApi(t, "walkers", flags);
  const world = ["--world", join(temporaryFolder(), "world.db")];
  const { game, api } = await startWithApi(t, "walkers", [...flags, ...world, "--workers", "2", "--trace", trace]);
  const both = (ask) => Promise.all([ask(api), ask(lone.api)]);
  const assertSame = async (ask) => assert.deepEqual(...(await both(ask)));

  await both((one) => one.step(5));
  await assertSame((one) => one.get("entities?limit=1000"));
  await assertSame((one) => one.get("extent"));
  // This answer is too large for one message of NATS.
  await assertSame(async (one) => (await one.get(`${wholeMap}&limit=600&columns=1024&rows=1024`)).density);
  const { entities, cells } = await api.get(wholeMap);
  const id = entities.id.find((_, index) => cells[entities.cell[index]].worker === 1);
  await both((one) => one.get(`entities/${id}`, { component: "Position", field: "y", value: 3 }));
  await both((one) => one.step(2));
  assert.equal((await api.component(id, "Position")).y, 3);
  assert.equal((await checkedMetrics(game.url)).shardless_workers, 2);

  await api.statusWhen("the journal", (status) => status.durable_tick === 7);
  const { workers } = await api.get("workers");
  assert.equal(sum(workers.map((worker) => worker.entities)), 1000);
  process.kill(processOf(workers[0]), "SIGKILL");
  await until("the loss to show", async () => (await send(game.url, "/readyz")).status === 503);
  assert.equal((await send(game.url, "/healthz")).status, 200);
  const status = await api.get("status");
  assert.deepEqual([status.tick, status.paused], [7, true]);
  await assertSame((one) => one.get("hash"));
  assert.equal((await api.get("hash?at=7")).state_hash, (await lone.api.get("hash")).state_hash);
  await stopCleanly(game);

  const ticks = JSON.parse(readFileSync(trace, "utf8")).filter(({ name, args }) => name === "tick" && args.tick === 3);
  for (const worker of workers) assert.ok(ticks.some(({ pid }) => pid === processOf(worker)));
});

test("edits that wait outlast the death of any worker, and apply in their order", async (t) => {
  const { game, api } = await startWithApi(t, "walkers", ["--workers", "2", "--lease", "2", "--paused"]);
  await api.step(3);
  await api.statusWhen("the journal", (status) => status.durable_tick === 3);
  const [id] = (await api.get("entities")).ids;
  const edit = (field, value) => api.get(`entities/${id}`, { component: "Walker", field, value });
  await edit("company", 32);
  let { session } = await edit("company", 33);
  for (const victim of [1, 0]) {
    const { workers } = await api.statusWhen("both workers", (status) => status.workers === 2).then(() => api.get("workers"));
    process.kill(processOf(workers[victim]), "SIGKILL");
    ({ session } = await api.statusWhen("a recovery", (status) => status.session !== session && status.workers === 2));
    const { edits } = await api.get("edits");
    assert.deepEqual(edits.map(({ value, tick }) => [value, tick]), [[32, 4], [33, 4]]);
  }
  await api.step(1);
  assert.equal((await api.component(id, "Walker")).company, 33);

  await api.statusWhen("the journal", (status) => status.durable_tick === 4);
  process.kill(processOf((await api.get("workers")).workers[0]), "SIGKILL");
  await api.statusWhen("a recovery", (status) => status.session !== session);
  assert.deepEqual((await api.get("edits")).edits, []);
  assert.equal((await api.component(id, "Walker")).company, 33);
  await stopCleanly(game);
});

test("an edit that waits outlasts the whole cluster, with the process that took it", async (t) => {
  const flags = ["--workers", "2", "--paused", "--world", join(temporaryFolder(), "world.db")];
  const first = await startWithApi(t, "walkers", flags);
  const [id] = (await first.api.get("entities")).ids;
  await first.api.get(`entities/${id}`, { component: "Walker", field: "company", value: 33 });
  await stopCleanly(first.game);
  const { game, api } = await startWithApi(t, "walkers", flags);
  assert.equal((await api.step(1)).tick, 1);
  assert.equal((await api.component(id, "Walker")).company, 33);
  await stopCleanly(game);
});

test("any gateway tells of the clients of another, and a resume outlasts the coordinator", async (t) => {
  const { game } = await startWithApi(t, "hello", ["--workers", "2", "--gateways", "2", "--paused"]);
  const [, one, other] = await game.waitForLog(/(http:\S+)\/metrics[^]*(http:\S+)\/metrics/);
  const api = new Api(other);
  await api.get("resume", "");
  const bots = new Program(t, "hello_bots", ["--server", one, "--clients", "2", "--seconds", "600"]);
  const { id, list } = await until("the clients", async () => {
    for (const gateway of (await api.get("gateways")).gateways) {
      const census = await api.call(`gateways/${gateway.id}`);
      if (census.list?.length === 2 && census.list[0].in_view > 0) return { ...gateway, ...census };
    }
    return null;
  });
  const details = await api.get(`gateways/${id}/clients/${list[0].user}`);
  assert.deepEqual(details.shapes.map(({ kind, radius }) => [kind, radius]), [["sphere", 60]]);
  assert.equal((await api.call(`gateways/${id}/clients/77`)).status, 404);
  assert.equal((await checkedMetrics(one)).shardless_gateway_clients, 2);
  // The private server's history goes when the run ends.
  assert.equal((await api.get("status")).is_kept, false);
  assert.match((await api.call("snapshot", "")).error, /not kept/);

  const { tick, workers } = await api.get("workers");
  process.kill(processOf(workers[0]), "SIGKILL");
  await game.waitForLog(/coordinating epoch [2-9]/);
  const status = await api.statusWhen("more ticks", (now) => now.tick > tick + 5);
  assert.equal(status.paused, false);
  await bots.stop();
  await stopCleanly(game);
});

test("a paused world comes back to the tick that its gateway has had, and a step then runs one", async (t) => {
  const { game, api } = await startWithApi(t, "hello", ["--workers", "2", "--lease", "1"]);
  await api.statusWhen("both workers", (status) => status.workers === 2 && status.tick > 20);
  const { workers } = await api.get("workers");
  await api.get("pause", "");
  const { tick, session } = await api.get("status");
  process.kill(processOf(workers[0]), "SIGKILL");
  const recovered = await api.statusWhen("a recovery", (status) => status.session !== session && status.tick >= tick - 1);
  await api.step(1);
  assert.ok((await api.get("status")).tick <= Math.max(recovered.tick, tick) + 1);
  await stopCleanly(game);
});

test("a gateway keeps its clients through pauses that outlast its lease", async (t) => {
  const { game, api } = await startWithApi(t, "hello", ["--workers", "1", "--lease", "1"]);
  const bots = new Program(t, "hello_bots", ["--server", game.url, "--clients", "1", "--seconds", "600"]);
  await api.statusWhen("the bot", (status) => status.entities === 1);
  for (let round = 0; round < 3; ++round) {
    await api.get("pause", "");
    await sleep(2300);
    await api.get("resume", "");
  }
  await api.step(5);
  assert.doesNotMatch(game.log, /does not feed it/);
  await bots.stop();
  await stopCleanly(game);
});

test("a worker that replaces the only one goes on as that was, and not as the flags say", async (t) => {
  const { game, api } = await startWithApi(t, "walkers", ["--workers", "1", "--paused"]);
  await api.get("resume", "");
  await api.statusWhen("some ticks", (status) => status.tick > 50);
  process.kill(processOf((await api.get("workers")).workers[0]), "SIGKILL");
  await game.waitForLog(/coordinating epoch 2/);
  assert.equal((await api.get("status")).paused, false);
  await stopCleanly(game);
});

test("a step goes on to its tick when its coordinator is drained", async (t) => {
  const { game, api } = await startWithApi(t, "walkers", ["--workers", "2", "--paused", "--walkers", "20"]);
  const { workers } = await api.statusWhen("both workers", (status) => status.workers === 2).then(() => api.get("workers"));
  const { session } = await api.get("step", { ticks: 2000 });
  process.kill(processOf(workers[0]), "SIGTERM");
  const status = await api.statusWhen("the step's end", (now) => now.session !== session && now.steps_left === 0);
  assert.deepEqual([status.tick, status.paused], [2000, true]);
  await stopCleanly(game);
});

test("a gateway that is drained is replaced", async (t) => {
  const { game } = await startWithApi(t, "hello", ["--workers", "1"]);
  const [, gateway] = await game.waitForLog(/:(\d+)\] \[info\] gateway of epoch/);
  process.kill(Number(gateway), "SIGTERM");
  await game.waitForLog(/left the cluster[^]*gateway of epoch/);
  await stopCleanly(game);
});
