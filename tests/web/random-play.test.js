// Bots send random messages of the types that a server describes, while random edits come from its inspector.
// SHARDLESS_RANDOM_SEEDS=N runs more seeds.

import assert from "node:assert/strict";
import { join } from "node:path";
import test from "node:test";

import { connect, developmentTickets } from "../../web/client/src/client.js";
import { encode } from "../../web/client/src/values.js";
import { startWithApi, stopCleanly } from "../inspector/support.js";
import { Program, temporaryFolder, withHello } from "./support/game.js";
import { Random, randomValue, shapeOf } from "./support/random-values.js";
import { until } from "./support/wait.js";

const seeds = Number(process.env.SHARDLESS_RANDOM_SEEDS ?? 1);
const rounds = 80;
const botCount = 4;
const editsPerRound = 3;

function fits(type, message) {
  try {
    return Boolean(encode(type, message));
  } catch (error) {
    if (error instanceof RangeError) return false;
    throw error;
  }
}

/** Its first string or list is as long as the type allows, or as `most` does. */
function longMessage(type, random, hints, most) {
  const seed = random.bits();
  const make = (length) => randomValue(type.shape, new Random(seed), { ...hints, length });
  let length = 0;
  for (let step = 2 ** Math.floor(Math.log2(most)); step >= 1; step /= 2) {
    if (length + step <= most && fits(type, make(length + step))) length += step;
  }
  return make(length);
}

function play(client, random, hints) {
  for (const type of client.schema.fromClients) {
    const most = random.below(40) === 0 ? type.maxBytes : random.pick([1, 2, 8, Math.min(type.maxBytes, 600)]);
    const message = longMessage(type, random, hints, most);
    // Most games answer no calls, so these may time out.
    if (random.below(10) === 0) client.call(type.name, message, { timeoutSeconds: 0.1 }).catch(() => {});
    else client.send(type.name, message);
  }
  if (random.below(40) === 0) client.reconnect();
  else if (random.below(80) === 0) client.close();
}

/** Sets a whole component, or a field at any depth. Returns whether the inspector has taken the edit. */
async function edit(api, types, id, random, hints) {
  const { components } = await api.call(`entities/${id}`);
  if (!components) return false;
  const chosen = random.pick(components);
  let [shape, present, field] = [types.get(chosen.name), chosen.value, ""];
  while (shape.kind !== "optional" && typeof present === "object" && random.below(4) !== 0) {
    const key = Object.keys(present).length > 0 && random.pick(Object.keys(present));
    const inner = shape.kind === "record" ? shape.inner.find(({ name }) => name === key) : key && shape.inner[0];
    if (!inner) break;
    field += shape.kind === "record" ? `${field && "."}${key}` : `[${key}]`;
    [shape, present] = [inner, present[key]];
  }
  const length = random.pick([undefined, undefined, undefined, 300]);
  const value = randomValue(shape, random, { ...hints, isJson: true, length });
  const { status, error } = await api.call(`entities/${id}`, { component: chosen.name, field, value });
  assert.ok([200, 400, 404].includes(status), `${status} for ${chosen.name}.${field}: ${error}`);
  return status === 200;
}

async function storm(t, api, seed) {
  const joinAs = (user) =>
    connect({ tickets: developmentTickets({ url: api.url, user }), patienceSeconds: 90, signal: t.signal });
  const { components } = await api.get("game");
  const types = new Map(components.map(({ name, type }) => [name, shapeOf(type)]));
  const bots = await Promise.all(Array.from({ length: botCount }, (_, index) => joinAs(index + 1)));
  await until("the avatars", () => bots.every((bot) => bot.avatarId));
  let edits = 0;
  for (let round = 0, tick = 0; round < rounds; ++round) {
    ({ tick } = await api.statusWhen("a tick", (status) => status.tick > tick));
    const { ids } = await api.get("entities?limit=1000");
    const avatars = bots.map((bot) => bot.avatarId).filter(Boolean);
    // Each has a stream of its own, so that the timing of one does not change what the others draw.
    const randomFor = (actor) => new Random(`${seed} ${round} ${actor}`);
    const hints = { ids: [...ids, "1"], tick };
    for (const [index, bot] of bots.entries()) {
      if (bot.state === "ended") bots[index] = await joinAs(index + 1);
      else if (bot.state === "connected") play(bot, randomFor(index), hints);
    }
    for (let count = 0; count < editsPerRound; ++count) {
      const random = randomFor(`edit ${count}`);
      const id = random.pick(count === 0 && avatars.length > 0 ? avatars : hints.ids);
      edits += Number(await edit(api, types, id, random, hints));
    }
  }
  assert.ok(edits > rounds, `only ${edits} edits were taken`);

  const newcomer = await joinAs(botCount + 1);
  await until("a newcomer's avatar", () => newcomer.avatar);
  const { gateways } = await api.get("gateways");
  const { messages_taken: taken } = await api.get(`gateways/${gateways[0].id}`);
  assert.ok(taken > rounds, `only ${taken} messages were taken`);
  await Promise.all([...bots, newcomer].map((bot) => bot.close()));
}

for (const [name, flags, options] of [
  ["hello", [], withHello],
  ["arena", ["--blocks", "2", "--ai", "8"], {}],
  ["starter", [], {}],
]) {
  for (let seed = 1; seed <= seeds; ++seed) {
    test(`${name} outlives random messages and edits, and replays to its hash, with seed ${seed}`, options, async (t) => {
      const world = [...flags, "--world", join(temporaryFolder(), "world.db")];
      const { game, api } = await startWithApi(t, name, [...world, "--seed", `${seed}`, "--hash-every", "10"]);
      const end = game.ended.then((code) => assert.fail(`the server has ended with ${code}`));
      await Promise.race([storm(t, api, seed), end]).catch((error) => {
        throw new Error(`${error.message}; the log:\n${game.log}`, { cause: error });
      });
      await api.get("pause", {});
      const { state_hash: hash } = await api.get("hash");
      await stopCleanly(game);

      const replay = new Program(t, name, [...world, "--replay", "--replay-from", "0", "--cells", "4", "--report", "-"]);
      assert.equal(await replay.ended, 0, replay.log);
      assert.equal(JSON.parse(replay.output).state_hash, hash);
    });
  }
}
