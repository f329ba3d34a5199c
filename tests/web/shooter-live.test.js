// The client's prediction, past and simulated network in Node, against the arena's server.

import assert from "node:assert/strict";
import test from "node:test";

import { Press } from "../../examples/arena/web/protocol.js";
import { connect } from "../../web/client/src/client.js";
import { Prediction } from "../../web/client/src/shooter.js";
import { joinArena, startArena, withoutGuesses } from "./support/arena.js";
import { until } from "./support/wait.js";

function collect(prediction, type) {
  const effects = [];
  prediction.onEffect(type, (effect) => effects.push(effect));
  return effects;
}

function ticksPass(client, ticks) {
  const goal = client.tick + ticks;
  return until(`tick ${goal}`, () => client.tick >= goal);
}

function press(player, presses, event, hasActed) {
  player.input = { presses };
  return until(event, hasActed);
}

async function place(arena, { client, prediction }, x) {
  await arena.set(client.avatarId, "Position", { x, y: 45 });
  await until("the prediction to agree", () => prediction.state?.Position.x === x && prediction.state.Position.y === 45);
}

async function steersAvatar(arena, player) {
  await place(arena, player, 20);
  player.input = { move_x: 100 };
  await until("it to walk", async () => (await arena.get(player.client.avatarId, "Position")).x > 21);
  player.input = {};
  await until("both to agree", async () => {
    const { x } = await arena.get(player.client.avatarId, "Position");
    return player.prediction.state?.Position.x === x;
  });
}

test("a predicting client", { concurrency: true }, async (t) => {
  const cases = {
    async "shows each shot once, and predicts its hits only up to 220 ms of ping"(t, arena) {
      const [shooter, target] = [await joinArena(t, arena), await joinArena(t, arena)];
      await arena.set(target.client.avatarId, "HitPoints", { value: 100_000, max: 100_000 });
      await Promise.all([place(arena, shooter, 20), place(arena, target, 25)]);
      const seen = () => shooter.client.entities.get(target.client.avatarId)?.smooth("Position");
      await until("the target to show", () => seen()?.x === 25 && seen().y === 45);
      const [streaks, hits] = [collect(shooter.prediction, "Streak"), collect(shooter.prediction, "Hit")];
      let confirmed = 0;
      shooter.client.onMessage("Effect<Hit>", () => ++confirmed);
      const fireOnce = async () => {
        const [shown, before] = [streaks.length, confirmed];
        const wasPredictable = shooter.prediction.predictsHits;
        shooter.input = { aim_x: 100, trigger: true };
        const stop = shooter.prediction.onEffect("Streak", () => (shooter.input = {}));
        await until("the shot", () => streaks.length > shown);
        await until("the server's word", () => shooter.client.tick > streaks[shown].tick + 20);
        stop();
        return { wasPredictable, streaks: streaks.slice(shown), hits: hits.splice(0), confirmed: confirmed - before };
      };
      // A stalled machine makes the server miss or repeat the trigger, or the ping long.
      const fireCleanly = (isPredictable) =>
        until("a single shot", async () => {
          const shot = await fireOnce();
          return shot.confirmed === 1 && shot.wasPredictable === isPredictable && shot.streaks.length === 1 && shot;
        });

      const near = await fireCleanly(true);
      assert.equal(near.streaks[0].isPredicted, true);
      assert.deepEqual(
        near.hits.map(({ isPredicted, value }) => [isPredicted, value.target, value.distance.toFixed(6)]),
        [[true, target.client.avatarId, "4.500000"]],
      );
      shooter.client.conditions = { delayMs: 140 };
      await until("the ping to rise", () => shooter.client.statistics.roundTripMs > 260);
      await ticksPass(shooter.client, 40);
      const far = await fireCleanly(false);
      assert.deepEqual(
        far.hits.map(({ isPredicted }) => isPredicted),
        [false],
      );
    },

    async "is corrected by what it cannot foresee, and has a past that lags behind"(t, arena) {
      const player = await joinArena(t, arena, { pastSeconds: 1 });
      const { client, prediction } = player;
      await place(arena, player, 20);
      const pastX = () => client.past().entities.get(client.past().avatarId)?.smooth("Position").x;
      await until("the past to get there", () => pastX() === 20);
      const seen = [];
      prediction.onCorrection(({ difference }) => seen.push([difference, pastX()]));
      await place(arena, player, 22);
      assert.deepEqual(seen, [["Position.x is 22, not 20", 20]]);
      await until("the past to follow", () => pastX() === 22);
      await until("it to be a second behind", () => Math.abs(client.smoothTick - client.past().smoothTick - 60) < 5);
    },

    async "stands still with a paused server, and goes on after that and after being hidden"(t, arena) {
      const player = await joinArena(t, arena);
      const { client, prediction } = player;
      await arena.ask("pause", {});
      await until("the pause", () => client.pace === 0 && prediction.statistics.tickHz === 0);
      await arena.ask("resume", {});
      await until("the full pace", () => client.pace === 1);
      player.isHidden = true;
      await ticksPass(client, 150);
      const before = prediction.statistics.ticks;
      player.isHidden = false;
      prediction.update();
      assert.ok(prediction.tick > client.tick);
      assert.equal(prediction.statistics.ticks, before);
      await steersAvatar(arena, player);
    },

    async "follows a change of avatar and a reconnection, on a network that loses packets"(t, arena) {
      const player = await joinArena(t, arena, { conditions: { delayMs: 30, jitterMs: 10, loss: 0.1 } });
      const { client } = player;
      const first = client.avatarId;
      await until("a loss", () => client.statistics.loss > 0);
      assert.ok(client.statistics.roundTripMs > 35);
      await press(player, Press.summon, "a follower", () => client.avatar.get("Badge").followers === 1);
      await press(player, Press.swap, "another body", () => client.avatar && client.avatarId !== first);
      await steersAvatar(arena, player);
      client.reconnect();
      await until("a new connection", () => client.statistics.connections === 2 && client.avatar);
      await steersAvatar(arena, player);
    },

    async "is not corrected for arithmetic that differs from the server's in the last bits"(t, arena) {
      const player = await joinArena(t, arena);
      const { client, prediction } = player;
      player.stepError = 1e-7;
      const walked = await withoutGuesses(arena, client.avatarId, async () => {
        await place(arena, player, 20);
        await ticksPass(client, 20);
        const before = prediction.statistics;
        player.input = { move_x: 100 };
        await until("it to walk", () => client.avatar.get("Position").x > 21);
        player.input = {};
        await ticksPass(client, 20);
        return { before, after: prediction.statistics, x: client.avatar.get("Position").x };
      });
      assert.equal(walked.after.corrections, walked.before.corrections);
      assert.ok(walked.after.ticksReplayed > walked.before.ticksReplayed);
      assert.ok(Math.abs(walked.x * 10 - Math.round(walked.x * 10)) < 1e-9, `${walked.x} is no sum of exact steps`);
    },

    async "plays on while the inspector has given its avatar a bad HitShape"(t, arena) {
      const player = await joinArena(t, arena);
      const half = (x) => ({ half: { x, y: 0.5, z: 0.5 } });
      for (const fields of [half(3), half(-1), { ...half(0.5), kind: 100 }]) {
        await arena.set(player.client.avatarId, "HitShape", fields);
        await steersAvatar(arena, player);
      }
    },

    async "has its mistakes named"(t, arena) {
      const { client } = await joinArena(t, arena);
      const options = { predicts: ["Position"], sample: () => ({}), step() {} };
      assert.throws(() => new Prediction(client, { ...options, predicts: ["Place"] }), /replicates no Place/);
      assert.throws(() => new Prediction(client, { ...options, step: undefined }), /needs .* step/);
      assert.throws(() => new Prediction(client, { ...options, smoothing: 1 }), /no option smoothing/);
      assert.throws(() => new Prediction(client, options).onEffect("Bang", () => {}), /sends no Effect<Bang>/);
      assert.throws(() => (client.conditions = { loss: 5 }), /loss is 5; it must be a number from 0 to 1/);
      assert.throws(() => (client.conditions = { delay: 5 }), /no condition delay/);
      assert.throws(() => client.past(), /pastSeconds/);
      await assert.rejects(connect({ pastSeconds: 61 }), /pastSeconds is 61/);
      await assert.rejects(connect({ extraDelaySeconds: 61 }), /extraDelaySeconds is 61/);
      await assert.rejects(connect({ extraDelaySeconds: -1 }), /extraDelaySeconds is -1/);
    },
  };
  await Promise.all(Object.entries(cases).map(([name, run]) => t.test(name, async (t) => run(t, await startArena(t)))));
});
