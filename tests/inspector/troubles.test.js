import assert from "node:assert/strict";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";

import { temporaryFolder } from "../web/support/game.js";
import { joinAs } from "../web/support/player.js";
import { until } from "../web/support/wait.js";
import { checkedMetrics, send, startWithApi, stopCleanly, wholeMap } from "./support.js";

const layouts = { alone: [], "in a cluster": ["--workers", "2", "--cells", "4"] };

/** In a cluster it is one that the coordinator does not have. */
async function farRock(api) {
  const { entities, cells } = await api.get(`${wholeMap}&component=Rock`);
  const last = Math.max(...cells.map(({ worker }) => worker));
  return entities.id.find((_, index) => cells[entities.cell[index]].worker === last);
}

function setRock(api, id, field, value) {
  return api.get(`entities/${id}`, { component: "Rock", field, value });
}

for (const [where, flags] of Object.entries(layouts)) {
  describe(where, { concurrency: true }, () => {
    test("faults show with their system, entity and user, and unread messages by their type", async (t) => {
      const { game, api } = await startWithApi(t, "troubles", flags);
      // In a cluster, the port may have yet to hear of the coordinator.
      const hasStarted = async () => (await checkedMetrics(game.url))['shardless_faults_total{system="choose"}'] === 0;
      await until("a count of no faults", hasStarted);
      const client = await joinAs(t, game.url, 7);
      client.send("Pick", { index: 7 });
      await api.statusWhen("the fault", (status) => status.faults === 1);

      await api.get("pause", "");
      const rock = await farRock(api);
      await setRock(api, rock, "echoes", true);
      await api.step(4);
      const { tick } = await setRock(api, rock, "throws", true);
      await api.step(4);
      const { recent, systems, dropped } = await api.get("faults");
      const [thrown, picked] = recent;
      assert.match(thrown.problem, /<b>crumbled<\/b>/);
      assert.deepEqual(
        [thrown.system, thrown.entity, thrown.user, thrown.cost, thrown.first_tick, thrown.last_tick, thrown.count],
        ["crumble", rock, null, "tick", tick + 1, tick + 3, 3],
      );
      assert.deepEqual([recent.length, picked.system, picked.user, picked.cost], [2, "choose", "7", "message"]);
      assert.equal((await api.component(picked.entity, "Look")).shade, 0);
      assert.deepEqual(systems, [{ name: "choose", count: 1 }, { name: "crumble", count: 3 }]);
      assert.deepEqual(dropped.find(({ type }) => type === "Echo"), { type: "Echo", count: 1 });

      const metrics = await checkedMetrics(game.url);
      assert.equal(metrics['shardless_faults_total{system="choose"}'], 1);
      assert.equal(metrics['shardless_faults_total{system="crumble"}'], 3);
      assert.equal(metrics['shardless_messages_dropped_total{type="Echo"}'], 1);

      for (const id of (await api.get("entities?component=Rock&limit=60")).ids) await setRock(api, id, "throws", true);
      await api.step(3);
      const flooded = await api.get("faults");
      assert.equal(flooded.systems[1].count, 3 + 1 + 2 * 60);
      assert.deepEqual([flooded.recent.length, flooded.recent.at(-1).user], [50 + 1, "7"]);
      await stopCleanly(game);
    });

    test("a service's failures show in the metrics", async (t) => {
      const { game, api } = await startWithApi(t, "troubles", flags);
      await setRock(api, await farRock(api), "prays", true);
      await until("the call to end", async () => {
        const [oracle] = (await api.get("services")).services;
        return oracle.given_up === 1 && oracle.open === 0;
      });
      const metrics = await checkedMetrics(game.url);
      const names = ["failures_total", "calls_given_up_total", "calls_refused_total", "calls_open", "calls_failing"];
      assert.deepEqual(names.map((name) => metrics[`shardless_service_${name}{service="oracle"}`]), [1, 1, 0, 0, 0]);
      await stopCleanly(game);
    });

    test("a world with a hung system is not ready until that returns, and the log names it", async (t) => {
      const barrier = join(temporaryFolder(), "barrier");
      const { game, api } = await startWithApi(t, "troubles", [...flags, "--barrier", barrier]);
      const isReady = async () => (await send(game.url, "/readyz")).status === 200;
      await until("readiness", isReady);
      // An edit is answered once it is stored, which can be after its tick has begun.
      await setRock(api, await farRock(api), "weight", 1);
      writeFileSync(barrier, "");
      try {
        await game.waitForLog(/warning.* stuck for \d+ s in a tick; system 'block' has been running for \d+ s/);
        await until("the hang to show", async () => !(await isReady()));
        assert.equal((await send(game.url, "/healthz")).status, 200);
        const metrics = await checkedMetrics(game.url);
        assert.equal(metrics.shardless_world_up, 0);
        if (flags.length > 0) assert.equal(metrics.shardless_gateway_clients, 0);
      } finally {
        rmSync(barrier);
      }
      await until("readiness again", isReady);
      await game.waitForLog(/goes on, after \d+ s/);
      await stopCleanly(game);
    });

    test("a gateway that cannot keep up lowers its rates, says so, and keeps its client and all inputs", async (t) => {
      const brake = join(temporaryFolder(), "brake");
      const { game, api } = await startWithApi(t, "troubles", [...flags, "--gateway-brake", brake, "--report", "-"]);
      const client = await joinAs(t, game.url, 7);
      const path = `gateways/${(await api.get("gateways")).gateways[0].id}`;
      let picks = 0;
      writeFileSync(brake, "");
      await until("the warning", () => {
        client.send("Pick", { index: 0 });
        picks += 1;
        return /warning.* the gateway needs \d+% of a tick's time for its 1 clients/.test(game.log);
      });
      rmSync(brake);
      await game.waitForLog(/the gateway sends at full rates again/);
      const metrics = await checkedMetrics(game.url);
      assert.ok(metrics.shardless_gateway_ticks_slowed_total > 0);
      const { connections, messages_taken, ticks_slowed } = await api.get(path);
      assert.deepEqual([connections, messages_taken, ticks_slowed > 0], [1, picks, true]);
      await stopCleanly(game);
      if (flags.length === 0) assert.ok(JSON.parse(game.output).gateway.ticks_slowed > 0);
    });

    // In a cluster, a gateway that hangs loses its lease.
    if (flags.length === 0) {
      test("a hung gateway holds up neither ticks nor the disk, is named, and starts afresh after 10 s", async (t) => {
        const brake = join(temporaryFolder(), "brake");
        const kept = ["--world", "world.db", "--recovery-seconds", "0.01"];
        const { game, api } = await startWithApi(t, "troubles", [...kept, "--gateway-brake", brake]);
        await joinAs(t, game.url, 7);
        writeFileSync(brake, "hang");
        try {
          await game.waitForLog(/warning.* stuck for \d+ s in the gateway/);
          const { tick } = await api.get("status");
          await api.statusWhen("more ticks on the disk", (status) => status.durable_tick > tick + 10);
          await until("its loss", async () => (await api.get("gateways")).gateways.length === 0);
          assert.equal((await send(game.url, "/readyz")).status, 503);
        } finally {
          rmSync(brake);
        }
        await game.waitForLog(/starts afresh, since it has fallen more than 10 s behind/);
        await joinAs(t, game.url, 8);
        await stopCleanly(game);
      });
    }

    // Not every overrun is logged, and a busy machine has others.
    for (const [culprit, blame, provoke] of [
      ["a system", /went to systems \(.*; the slowest system was 'crumble' .* the slowest cell was .* on worker \d/, async (api) => setRock(api, await farRock(api), "dawdles", true)],
      ["the gateway", /went to the gateway \(\d{4}\.\d ms\)\n/, (_, client) => client.send("Pick", { index: 1 })],
    ]) {
      // In a cluster, the gateway has a process of its own.
      if (flags.length > 0 && culprit === "the gateway") continue;
      test(`an overrun is blamed on ${culprit} that has had the time`, async (t) => {
        const { game, api } = await startWithApi(t, "troubles", flags);
        const client = await joinAs(t, game.url, 7);
        await until(blame, async () => {
          await provoke(api, client);
          const { tick } = await api.get("status");
          await api.statusWhen("the slow tick", (status) => status.tick > tick + 10);
          return blame.test(game.log);
        });
        await stopCleanly(game);
      });
    }
  });
}
