// State sections that are written by hand, as docs/internals/replication-format.md has them.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import test from "node:test";

import { ProtocolError } from "../../web/client/src/bytes.js";
import { Replica } from "../../web/client/src/replica/replica.js";
import { exact } from "../../web/client/src/schema.js";

const shape = (kind, name, size, packing = exact, inner = []) => ({ kind, name, size, packing, audience: 0, inner });
const type = (name, fields) => ({ name, shape: shape("record", "", 0, exact, fields), initial: new Uint8Array(25) });
const components = [
  type("Position", [
    ...["x", "y", "z"].map((axis) => shape("float", axis, 8, { ...exact, kind: "quantised", step: 0.01 })),
    shape("unsigned", "teleports", 1, { ...exact, kind: "ranged", step: 1, max: 15 }),
  ]),
  type("Health", [shape("signed", "value", 4)]),
];

function makeReplica() {
  const told = [];
  const host = { entities: new Map(), now: 0, seconds: () => host.now, extraDelaySeconds: 0 };
  host.emit = (event, entity, why) => {
    const details = why ?? ["Position", "Health"].filter((name) => entity.changed(name));
    told.push(`${event} ${Number(entity.id)} ${details}`);
  };
  const origin = { x: 0, y: 0, z: 0 };
  const welcome = { tick: 99, tickHz: 20, wrap: { min: origin, max: origin }, schema: { components } };
  const replica = new Replica(welcome, host);
  const entity = (id) => host.entities.get(String(id).padStart(16, "0"));
  return { replica, host, told, entity, xOf: (id) => Math.round(100 * entity(id).get("Position").x) };
}

// Each of these gives a string of bits, the lowest first.
const bits = (value, count) => [...value.toString(2).padStart(count, "0")].reverse().slice(0, count).join("");
const gamma = (value) => "0".repeat(value.toString(2).length - 1) + "1" + bits(value, value.toString(2).length - 1);
const items = (list) => list.join("1") + "0";
/** Handles are as high as they can be. */
const sparse = (number) => bits(2 ** 31 - 1 - 1000 * number, 31);
const zeros = bits(0, 3 * 7 + 4 + 6);
/** At the origin with no health, and with the handle that goes with its id. */
const whole = (...ids) => bits(3, 3) + gamma(1) + "11" + items(ids.map((id) => sparse(id) + bits(id, 64) + zeros));
const xFormat = gamma(1) + "10" + "1" + bits(7, 6) + "000";
const moves = (id, x) => bits(4, 3) + xFormat + items([sparse(id) + bits(x, 7)]);
const heals = (id, value) => bits(4, 3) + gamma(1) + "01" + "1" + bits(7, 5) + items([sparse(id) + bits(value, 7)]);
const leaves = (id) => bits(1, 3) + items([sparse(id)]);
const seated = (seat, id, x, extra = 0) =>
  "1" + bits(seat, 6) + "1" + sparse(id) + gamma(extra + 1) + bits(x, 7 + extra);
const vacated = (seat) => "1" + bits(seat, 6) + "0";

function tile(xs, { changes, isReset = false, sent } = {}) {
  const changed = changes ? "1" + Number(isReset) + changes.join("") + "0" + (sent ? "0" + sent : "1") : "0";
  return bits(5, 3) + xFormat + items([bits(2 ** 20 - 1, 20) + changed + xs.map((x) => bits(x, 7)).join("")]);
}

function section(tick, ...runs) {
  const all = bits(tick, 24) + bits(31, 5) + bits(20, 5) + runs.join("");
  return Uint8Array.from(all.match(/.{1,8}/g), (byte) => parseInt([...byte].reverse().join(""), 2));
}

test("the example in the manual means what it says", () => {
  const page = readFileSync(new URL("../../docs/internals/replication-format.md", import.meta.url), "utf8");
  const [whole, update, seated, bySeat, destroyed] = [...page.matchAll(/^\| 10\d \|.*`([\da-f ]+)` \|$/gm)].map(
    ([, hex]) => Buffer.from(hex.replaceAll(" ", ""), "hex"),
  );
  const { replica, told, entity, xOf } = makeReplica();
  const xs = [whole, update, whole, seated, bySeat, seated].map((bytes) => (replica.apply(bytes), xOf(7)));
  assert.deepEqual(xs, [1000, 1025, 1025, 1050, 1075, 1075]);
  assert.deepEqual(entity(7).get("Health"), { value: 90 });
  for (const bytes of [destroyed, update, bySeat, whole, destroyed]) replica.apply(bytes);
  assert.deepEqual(told, ["enter 7 Position,Health", ...Array(3).fill("change 7 Position"), "leave 7 destroyed"]);
});

test("an entity's updates in one section make one event, which covers them all", () => {
  const { replica, told } = makeReplica();
  replica.apply(section(100, whole(1, 2)));
  replica.apply(section(101, moves(1, 5), moves(2, 0), heals(1, 9), heals(2, 9)));
  replica.apply(section(102, moves(1, 6)));
  assert.deepEqual(told.slice(2), ["change 1 Position,Health", "change 2 Health", "change 1 Position"]);
});

test("a tile sends the seats that it says, and a change's deltas can be wider", () => {
  const { replica, xOf } = makeReplica();
  replica.apply(section(100, whole(1, 2, 3)));
  const after = (tick, run) => (replica.apply(section(tick, run)), [1, 2, 3].map(xOf));
  assert.deepEqual(after(101, tile([], { changes: [seated(63, 1, 10), seated(0, 2, 500, 3)] })), [10, 500, 0]);
  assert.deepEqual(after(102, tile([501, 11])), [11, 501, 0]);
  assert.deepEqual(after(103, tile([12], { changes: [seated(9, 3, 30)], sent: "01" })), [12, 501, 30]);
  assert.deepEqual(after(104, tile([31, 13], { changes: [vacated(0)] })), [13, 501, 31]);
  assert.deepEqual(after(105, tile([], { changes: [seated(1, 3, 32)], isReset: true })), [13, 501, 32]);
  assert.deepEqual(after(106, tile([33])), [13, 501, 33]);
});

test("a tile can be named by the lowest bits in which it differs from the one before", () => {
  const { replica, xOf } = makeReplica();
  replica.apply(section(100, whole(1)));
  const near = "1" + bits(3, 2) + "10" + seated(0, 1, 10) + "01";
  replica.apply(section(101, bits(5, 3) + xFormat + items([bits(2 ** 20 - 4, 20) + "0", near])));
  replica.apply(section(102, tile([11])));
  assert.equal(xOf(1), 11);
});

test("a section that has been overtaken is read by the seats as they were, and leaves them alone", () => {
  const { replica, xOf } = makeReplica();
  replica.apply(section(100, whole(1, 2, 3, 4)));
  replica.apply(section(101, tile([], { changes: [seated(0, 1, 10), seated(1, 2, 20)] })));
  replica.apply(section(103, tile([], { changes: [seated(0, 3, 30), vacated(1)] })));
  replica.apply(section(104, tile([], { changes: [seated(0, 4, 40)] })));
  for (let tick = 105; tick < 1100; ++tick)
    replica.apply(section(tick, tile([], { changes: [seated(7, 3 + (tick % 2), 35)], sent: "0" })));
  replica.apply(section(102, tile([11, 21], { changes: [vacated(7)] })));
  assert.deepEqual([1, 2].map(xOf), [11, 21]);
  replica.apply(section(1100, tile([], { changes: [seated(7, 3, 36)], sent: "0" })));
  replica.apply(section(1101, tile([41, 37])));
  assert.deepEqual([1, 2, 3, 4].map(xOf), [11, 21, 37, 41]);
});

test("an entity that has left keeps its values, and one at rest moves on", () => {
  const { replica, host, entity } = makeReplica();
  const play = (tick, ...runs) => {
    host.now = (tick - 100) / 20;
    replica.apply(section(tick, ...runs));
  };
  play(100, whole(1));
  const first = entity(1);
  play(101, moves(1, 50));
  play(105);
  assert.equal(first.smooth("Position").x, 0.5);
  play(106, leaves(1), whole(2));
  play(110);
  assert.equal(entity(2).smooth("Position").x, 0);
  play(111, moves(2, 25));
  play(115);
  assert.deepEqual([first.smooth("Position").x, entity(2).smooth("Position").x], [0.5, 0.25]);
});

test("a section that breaks the rules is refused with the cause", () => {
  const cases = [
    [bits(6, 3), /no such kind of run/],
    [bits(5, 3) + gamma(1) + "10" + "0000", /sends no leaf/],
    [whole(1).slice(0, -20), /ends too early/],
  ];
  for (const [run, cause] of cases) {
    assert.throws(
      () => makeReplica().replica.apply(section(100, run)),
      (error) => error instanceof ProtocolError && cause.test(error.message),
    );
  }
});
