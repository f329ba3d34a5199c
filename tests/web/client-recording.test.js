// The C++ client plays over a bad network, and this client is then given the same stream.

import assert from "node:assert/strict";
import test from "node:test";

import { ProtocolError } from "../../web/client/src/bytes.js";
import { GatewayReceiver } from "../../web/client/src/gateway-receiver.js";
import { TileTables } from "../../web/client/src/replica/tile-tables.js";
import { Program, startGame } from "./support/game.js";
import { assertSameFields } from "./support/medley.js";

const components = ["Position", "Medley", "Packed", "Orientation", "Bag", "Boss"];

function listener(emit) {
  const nothing = () => {};
  const host = { entities: new Map(), now: 0, seconds: () => host.now, extraDelaySeconds: 0, emit };
  const receiver = new GatewayReceiver(Object.assign(host, { send: nothing, onWelcome: nothing, onMessage: nothing }));
  const take = (kind, bytes) => (kind === "message" ? receiver.onMessage(bytes, true) : receiver.onSection(bytes));
  return { host, take };
}

function seededRandom() {
  let state = 1;
  return (below) => (state = (state * 48271) % 2147483647) % below;
}

test("a recorded stream", async (t) => {
  const game = await startGame(t, "medley");
  const recorder = new Program(t, "medley_recorder", [game.url]);
  assert.equal(await recorder.ended, 0, recorder.log);
  await game.stop();
  const lines = recorder.output
    .trimEnd()
    .split("\n")
    .map((line) => {
      const [head, ...fields] = line.split("\t");
      return { head, words: head.split(" "), fields };
    });
  const arrivals = lines
    .filter(({ words }) => words[0] === "message" || words[0] === "section")
    .slice(0, 30)
    .map(({ words }) => [words[0], Buffer.from(words[1], "hex")]);

  await t.test("gives the events, latest values and smooth values that it gave in C++", (t) => {
    const packedRuns = t.mock.method(TileTables.prototype, "open");
    // In the order in which the recorder prints them.
    const told = [];
    const { host, take } = listener((event, entity, why) => {
      if (event === "leave") told.push({ head: `leave ${entity.id} ${why}` });
      if (event !== "enter" && event !== "change") return;
      told.push({ head: `${event} ${entity.id} ${entity.tick}` });
      for (const name of components.filter((name) => entity.changed(name))) {
        assert.equal(entity.has(name), entity.get(name) !== undefined);
        told.push({ head: `changed ${entity.id} ${name}`, value: entity.get(name) });
      }
    });
    const compared = new Set();

    for (const { head, words, fields } of lines) {
      const [kind, subject, name] = words;
      if (kind === "time") {
        host.now = Number(subject);
      } else if (kind === "message" || kind === "section") {
        assert.deepEqual(told, []);
        take(kind, Buffer.from(subject, "hex"));
      } else {
        const own = kind === "smooth" ? { head, value: host.entities.get(subject).smooth(name) } : told.shift();
        assert.equal(own?.head, head);
        if (fields[0] === "absent") assert.equal(own.value, undefined);
        else if (fields.length > 0)
          assertSameFields(own.value, fields, { tolerance: kind === "smooth" ? 1e-6 : 0, context: head });
        compared.add(`${kind} ${name}`);
      }
    }
    assert.deepEqual(told, []);
    for (const name of components) assert.ok(compared.has(`changed ${name}`), name);
    assert.ok(compared.has("smooth Packed"));
    assert.ok(packedRuns.mock.callCount() > 0);
  });

  await t.test("is ignored until its welcome, and so is a kind of message from a later release", () => {
    const events = [];
    const { take } = listener((event) => events.push(event));
    const [reset, unknown] = [Uint8Array.of(7), Uint8Array.of(200)];
    assert.equal(take(...arrivals.find(([kind]) => kind === "section")), false);
    take("message", reset);
    take(...arrivals[0]);
    take("message", unknown);
    take("message", reset);
    assert.deepEqual(events, ["reset"]);
  });

  await t.test("when damaged, fails only with a ProtocolError and leaves every entity readable", () => {
    const random = seededRandom();
    let refusals = 0;
    for (let round = 0; round < 300; ++round) {
      const { host, take } = listener(() => {});
      const victim = round % 3 === 0 ? 0 : random(arrivals.length);
      try {
        for (const [index, [kind, whole]] of arrivals.entries()) {
          const bytes = Uint8Array.from(whole);
          if (index === victim) bytes[random(bytes.length)] ^= 1 << random(8);
          take(kind, index === victim && round % 10 === 0 ? bytes.subarray(0, random(bytes.length)) : bytes);
        }
      } catch (error) {
        assert.ok(error instanceof ProtocolError, error);
        ++refusals;
      }
      // The damage may have renamed the others.
      for (const entity of host.entities.values())
        for (const name of victim === 0 ? ["Position"] : components) entity.smooth(name);
    }
    assert.ok(refusals > 30, `only ${refusals} were refused`);
  });
});
