// The parts of the client's prediction, each alone.

import assert from "node:assert/strict";
import test from "node:test";

import { EffectLog } from "../../web/client/src/shooter/effect-log.js";
import { entryOf } from "../../web/client/src/shooter/geometry.js";
import { InputClock, inputWindow } from "../../web/client/src/shooter/input-clock.js";
import { roundingOf } from "../../web/client/src/shooter/rounding.js";
import { Smoothing } from "../../web/client/src/shooter/smoothing.js";
import { Timeline } from "../../web/client/src/shooter/timeline.js";

const at = (x, y = 0, z = 0) => ({ x, y, z });

/** Gives how many ticks it has made. */
function runUntil(clock, seconds, { tickHz = 60, heard = 1000, ...timing } = {}) {
  clock.advance(seconds, tickHz, { speed: 1, jump: 0, newest: 0n, ...timing });
  let made = 0;
  for (; clock.isDue(heard); ++made) clock.add(made);
  clock.dropOverdue();
  return made;
}

test("the input clock follows the server's speed and pace, down to a pause", () => {
  const clock = new InputClock(100, 0);
  assert.equal(runUntil(clock, 1), 60);
  assert.equal(runUntil(clock, 2, { speed: 65 / 60 }), 65);
  assert.equal(runUntil(clock, 3, { tickHz: 30 }), 30);
  assert.equal(runUntil(clock, 60, { tickHz: 0 }), 0);
  assert.equal(runUntil(clock, 61), 60);
});

test("the input clock jumps once for each word of the server, either way", () => {
  const clock = new InputClock(100, 0);
  assert.equal(runUntil(clock, 0, { jump: 10, newest: 101n }), 10);
  assert.equal(runUntil(clock, 0, { jump: 10, newest: 110n }), 0);
  assert.equal(runUntil(clock, 1, { jump: -20, newest: 111n }), 40);
});

test("the input clock repeats what is unsettled, and stops a window ahead of a silent server", () => {
  const clock = new InputClock(100, 0);
  runUntil(clock, 0.1);
  assert.deepEqual(clock.packetAfter(0), { first_tick: 101, inputs: [0, 1, 2, 3, 4, 5] });
  assert.deepEqual(clock.packetAfter(104), { first_tick: 105, inputs: [4, 5] });
  assert.deepEqual(clock.packetAfter(200), { first_tick: 106, inputs: [5] });
  assert.equal(runUntil(clock, 10, { heard: 106 }), inputWindow);
  assert.equal(clock.packetAfter(0).inputs.length, inputWindow);
});

test("a correction replays the later inputs, and fades from the picture", () => {
  const timeline = new Timeline(10, ({ Position }, tick, input) => ({ Position: at(Position.x + input) }));
  timeline.replay(10, { Position: at(0) });
  for (const input of [1, 2, 3]) timeline.advance(input);
  assert.equal(timeline.differenceAt(11, { Position: at(1) }), undefined);
  assert.equal(timeline.differenceAt(11, { Position: at(2) }), "Position.x is 2, not 1");

  const smoothing = new Smoothing({ smoothingSeconds: 0.1, maxSmoothedDistance: 4 });
  const correct = (x) => {
    const before = smoothing.place(timeline, 0.5);
    assert.equal(timeline.replay(11, { Position: at(x) }), 2);
    smoothing.hold(before, timeline, 0.5);
    return smoothing.place(timeline, 0.5).x;
  };
  assert.equal(correct(2), 4.5);
  assert.equal(timeline.latest.Position.x, 7);
  smoothing.fade(0.1);
  assert.equal(smoothing.place(timeline, 0.5).x, 5.5 - Math.exp(-1));
  assert.equal(correct(50), 53.5);
});

test("an effect is new once, even if a rollback or the server has moved it", () => {
  const log = new EffectLog(60);
  const shot = (tick, entity = "a") => ({ type: "Streak", entity, tick });
  assert.deepEqual([log.notePredicted(shot(10)), log.notePredicted(shot(20))], [true, true]);
  log.rollBack(15, "Hit");
  assert.deepEqual([log.notePredicted(shot(22)), log.notePredicted(shot(32))], [false, true]);
  assert.equal(log.noteSent(shot(10, "b")), true);
  assert.deepEqual(
    [11, 22, 33, 34].map((tick) => log.noteSent(shot(tick))),
    [false, false, false, true],
  );
});

test("values are rounded to their packing, with halves to even", () => {
  const float = (packing, name) => ({ kind: "float", name, size: 8, inner: [], packing });
  const halves = roundingOf({ kind: "list", packing: {}, inner: [float({ kind: "quantised", step: 0.5 })] });
  assert.deepEqual(halves([0.25, 0.75, -0.25, -0.75, 0.3]), [0, 1, 0, -1, 0.5]);
  assert.deepEqual([-9, 1.6, 9].map(roundingOf(float({ kind: "ranged", min: 1, max: 2, step: 0.25 }))), [1, 1.5, 2]);
  assert.deepEqual([1.4, 4.5].map(roundingOf(float({ kind: "angle", bits: 2 }))), [Math.PI / 2, -Math.PI / 2]);
  assert.equal(roundingOf({ ...float({ kind: "exact" }), size: 4 })(0.1), Math.fround(0.1));

  const turn = roundingOf({ kind: "array", size: 4, packing: { kind: "quaternion", bits: 3 }, inner: [float({})] });
  const third = (1 / 3) * (1 / Math.SQRT2);
  assert.deepEqual(turn([0.02, -0.25, -0.96, 0.03]), [0, third, Math.sqrt(1 - third * third), 0]);
});

test("a shot meets spheres, capsules and turned boxes where it enters them", () => {
  const entry = (kind, half, position, turn) =>
    entryOf({ from: at(0), to: at(10) }, { position, turn, shape: { kind, half } });
  assert.equal(entry(0, at(1), at(5)), 0.4);
  assert.ok(entry(0, at(1), at(5, 1.01)) > 1);
  assert.equal(entry(2, at(1, 1, 3), at(5, 0, 1.5)), 0.4);
  assert.ok(entry(2, at(1, 1, 3), at(5, 0, 3.1)) > 1);
  assert.equal(entry(1, at(2, 0.5), at(5)), 0.3);
  assert.ok(entry(1, at(2, 0.5), at(5, 1)) > 1);
  const eighthTurn = { xyz: at(0, 0, Math.sin(Math.PI / 8)), w: Math.cos(Math.PI / 8) };
  assert.ok(Math.abs(entry(1, at(2, 0.5), at(5, 1), eighthTurn) - (4 - Math.SQRT1_2) / 10) < 1e-9);
});
