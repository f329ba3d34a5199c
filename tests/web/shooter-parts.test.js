// The parts of the client's prediction, each alone.

import assert from "node:assert/strict";
import test from "node:test";

import { ValueHistory } from "../../web/client/src/replica/value-history.js";
import { EffectLog } from "../../web/client/src/shooter/effect-log.js";
import { entryOf } from "../../web/client/src/shooter/geometry.js";
import { InputClock, inputWindow } from "../../web/client/src/shooter/input-clock.js";
import { Smoothing } from "../../web/client/src/shooter/smoothing.js";
import { correctionOf, narrowed } from "../../web/client/src/shooter/state.js";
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

test("an input clock that has fallen behind the server still repeats what is unsettled", () => {
  const clock = new InputClock(100, 0);
  runUntil(clock, 0.04);
  const restarted = clock.restarted(104, 1, "idle");
  runUntil(restarted, 1.01);
  assert.deepEqual(restarted.packetAfter(100), { first_tick: 101, inputs: [0, 1, "idle", "idle", 0] });
});

test("a history reaches back as far as the longest delay", () => {
  const history = new ValueHistory(1);
  const delay = 60 * 60;
  const at = (tick) => [history.seek(tick), history.values[history.from], history.values[history.to]];
  for (let tick = 1; tick <= 9000; ++tick) {
    history.forgetBefore(tick - delay);
    history.add(tick, 1, 0);
    history.values[history.latest] = -tick;
    if (tick > delay) assert.deepEqual(at(tick + 0.25 - delay), [0.25, delay - tick, delay - tick - 1]);
  }
  assert.deepEqual(at(0), [0, -5400, -5400]);
  assert.deepEqual(at(Infinity), [0, -9000, -9000]);
});

test("a correction replays the later inputs, and fades from the picture", () => {
  const timeline = new Timeline(10, ({ Position }, tick, input) => ({ Position: at(Position.x + input) }));
  timeline.replay(10, { Position: at(0) });
  for (const input of [1, 2, 3]) timeline.advance(input);
  assert.deepEqual(timeline.stateAt(11), { Position: at(1) });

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

const float = (name, packing, size = 8) => ({ kind: "float", name, size, inner: [], packing });

test("a predicted value keeps all that the server's types would", () => {
  const step = { kind: "quantised", step: 0.5 };
  const list = { kind: "list", name: "rest", packing: step, inner: [float("", step, 4)] };
  const shape = { kind: "record", packing: step, inner: [float("x", step), list] };
  assert.deepEqual(narrowed(shape, { x: 0.1, rest: [0.1] }), { x: 0.1, rest: [Math.fround(0.1)] });
});

test("a difference is a correction only if the field's packing could show it", () => {
  const fields = [
    float("x", { kind: "quantised", step: 0.01 }),
    float("turn", { kind: "angle", bits: 8 }),
    float("fuel", { kind: "exact" }, 4),
    { kind: "unsigned", name: "until", size: 8, inner: [], packing: { kind: "exact" } },
  ];
  const fact = { x: 1, turn: 3, fuel: 0.1, until: 7n };
  const found = (own) => correctionOf({ kind: "record", inner: fields }, fact, { ...fact, ...own }, "Car");
  assert.equal(found({ x: 1.004, turn: 3.01 - 2 * Math.PI, fuel: Math.fround(0.1) }), undefined);
  assert.equal(found({ x: 1.006 }), "Car.x is 1, not 1.006");
  assert.equal(found({ turn: 3.02 }), "Car.turn is 3, not 3.02");
  assert.equal(found({ fuel: 0.101 }), "Car.fuel is 0.1, not 0.101");
  assert.equal(found({ until: 8n }), "Car.until is 7, not 8");
});

test("a shot meets spheres, capsules and turned boxes where it enters them", () => {
  const entry = (kind, half, position, orientation) =>
    entryOf({ from: at(0), to: at(10) }, { position, orientation, shape: { kind, half } });
  assert.equal(entry(0, at(1), at(5)), 0.4);
  assert.ok(entry(0, at(1), at(5, 1.01)) > 1);
  assert.equal(entry(2, at(1, 1, 3), at(5, 0, 1.5)), 0.4);
  assert.ok(entry(2, at(1, 1, 3), at(5, 0, 3.1)) > 1);
  assert.equal(entry(1, at(2, 0.5), at(5)), 0.3);
  assert.ok(entry(1, at(2, 0.5), at(5, 1)) > 1);
  const eighthTurn = { xyz: at(0, 0, Math.sin(Math.PI / 8)), w: Math.cos(Math.PI / 8) };
  assert.ok(Math.abs(entry(1, at(2, 0.5), at(5, 1), eighthTurn) - (4 - Math.SQRT1_2) / 10) < 1e-9);
});
