// The page's copy of the arena's shared systems, against what the C++ ones have done.

import assert from "node:assert/strict";
import test from "node:test";
import { isDeepStrictEqual } from "node:util";

import { ArenaMap, isOnPlatform } from "../../examples/arena/web/map.js";
import { walk } from "../../examples/arena/web/movement.js";
import { ObstacleKind, Phase } from "../../examples/arena/web/protocol.js";
import { useArms } from "../../examples/arena/web/weapons.js";
import { Program } from "./support/game.js";

const [seed, ticks] = [1, 3000];
const withBigTicks = (key, value) => (/until$|^moved_tick$/.test(key) ? BigInt(value) : value);

function moved({ Position, Dash }, circumstances) {
  const body = { Position: { ...Position }, Dash: { ...Dash, ability: { ...Dash.ability } } };
  walk(body, circumstances);
  return body;
}

/** A case counts only if the body would have ended elsewhere without it. */
function casesOf(before, circumstances, { Position: end, Dash: dash }) {
  const { tick, status, obstacles } = circumstances;
  const endWith = (change) => moved(before, { ...circumstances, ...change }).Position;
  const matters = (change) => !isDeepStrictEqual(endWith(change), end);
  const without = (isLeftOut) => ({ obstacles: obstacles.filter((obstacle) => !isLeftOut(obstacle)) });
  const withAll = (change) => ({ obstacles: obstacles.map((obstacle) => ({ ...obstacle, ...change })) });
  const drifts = ({ drift_x, drift_y }) => drift_x !== 0 || drift_y !== 0;
  const unwalled = endWith({ map: { tile: () => "." } });
  const isDashing = dash.ability.phase === Phase.active;
  return {
    wall: unwalled.x !== end.x || unwalled.y !== end.y,
    corner: unwalled.x !== end.x && unwalled.y !== end.y,
    shutDoor: matters(without(({ kind }) => kind === ObstacleKind.door)),
    openDoor: matters(withAll({ is_solid: true })),
    restingCrate: matters(without((obstacle) => obstacle.kind === ObstacleKind.crate && !drifts(obstacle))),
    driftingCrate: matters(withAll({ drift_x: 0, drift_y: 0 })),
    platform: isOnPlatform(before.Position, tick - 1) && before.Position.x !== end.x,
    dash: isDashing && !isDeepStrictEqual(before.Position, end),
    dashIntoWall: isDashing && !isDeepStrictEqual(unwalled, end),
    freeze: matters({ status: { ...status, frozen_until: 0n } }),
    death: matters({ status: { ...status, is_dead: false } }),
  };
}

test("bodies move and use their arms as in C++, to the bit", async (t) => {
  const recorder = new Program(t, "arena_recorder", [String(seed), String(ticks)]);
  assert.equal(await recorder.ended, 0, recorder.log);
  const [layout, ...lines] = recorder.output
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line, withBigTicks));
  assert.equal(lines.length, ticks + 1);
  const map = new ArenaMap(layout);
  const counts = {};
  const count = (name, happens = true) => (counts[name] = (counts[name] ?? 0) + Number(happens));

  for (const id of Object.keys(lines[0].bodies)) {
    let { state } = lines[0].bodies[id];
    for (let tick = 1; tick <= ticks; ++tick) {
      const { bodies, obstacles } = lines[tick - 1];
      const circumstances = { tick, input: bodies[id].input, status: bodies[id].status, map, obstacles };
      const next = { ...moved(state, circumstances), Arms: state.Arms };
      useArms(next, { ...circumstances, team: { id: 0 }, show: (type) => count(type), shoot: () => count("shot") });
      assert.deepEqual({ id, tick, ...next }, { id, tick, ...lines[tick].bodies[id].state });
      if (tick % 3 === 0) Object.entries(casesOf(state, circumstances, next)).forEach((entry) => count(...entry));
      state = next;
    }
  }
  t.diagnostic(JSON.stringify(counts));
  for (const name of ["shot", "Launch", "Pulse", ...Object.keys(counts)])
    assert.ok(counts[name] >= 10, `the recording has only ${counts[name]} cases of ${name}`);
});
