// As movement.cpp, to the bit: keep the order of all arithmetic.

import { isOnPlatform, platformNear, tileIndex, tileSide } from "./map.js";
import { canAct, grain, Phase, Press, runAbility, stretched } from "./protocol.js";

/** @import { ArenaMap } from "./map.js" */
/** @import { Ability, Command, Point, Status } from "./protocol.js" */

/** @typedef {{centre: Point, half: Point}} Rectangle */
/** @typedef {Rectangle & {moved_tick: bigint, drift_x: number, drift_y: number, is_solid: boolean}} Obstacle */
/** @typedef {{ability: Ability, x: number, y: number}} Dash */
/** @typedef {{tick: number, input: Command, status: Status, map: ArenaMap, obstacles: Obstacle[]}} Circumstances */

export const dashTiming = { active: 10, recovering: 90 };
const bodyHalf = { x: 0.375, y: 0.375 };
const wallHalf = { x: tileSide / 2, y: tileSide / 2 };
const walkingStep = 6 / 60;
const dashingStep = 18 / 60;
/** Arithmetic can leave a body that has stopped at an obstacle this far inside it. */
const skin = 1e-9;

/** @type {(step: number, axis: "x" | "y", centre: Point, obstacle: Rectangle) => number} */
function cutShort(step, axis, centre, obstacle) {
  const gapAlong = (/** @type {"x" | "y"} */ axis) =>
    Math.abs(obstacle.centre[axis] - centre[axis]) - (obstacle.half[axis] + bodyHalf[axis]);
  const gap = gapAlong(axis);
  if (gapAlong(axis === "x" ? "y" : "x") >= -skin || gap < -skin || (obstacle.centre[axis] - centre[axis]) * step <= 0)
    return step;
  const room = Math.max(gap, 0);
  return Math.min(Math.max(step, -room), room);
}

/** @type {(dash: Dash, circumstances: Circumstances) => Point} */
function ownStep(dash, { tick, input, status }) {
  const isAble = canAct(status, tick);
  const move = { x: input.move_x, y: input.move_y };
  const wantsDash = (input.presses & Press.dash) !== 0 && (move.x !== 0 || move.y !== 0);
  if (runAbility(dash.ability, tick, dashTiming, isAble && wantsDash)) Object.assign(dash, move);
  const isDashing = dash.ability.phase === Phase.active;
  const way = isDashing ? dash : move;
  if (!isAble || (way.x === 0 && way.y === 0)) return { x: 0, y: 0 };
  return stretched(way, isDashing ? dashingStep : walkingStep);
}

/**
 * Where the obstacle is at the start of that tick.
 * @type {(obstacle: Obstacle, tick: number) => Rectangle}
 */
export function rectangleOf({ centre, half, moved_tick, drift_x, drift_y }, tick) {
  const longestGuess = 30;
  const reach = Math.min(Math.max(tick - 1 - Number(moved_tick), 0), longestGuess) * grain;
  return { centre: { x: centre.x + drift_x * reach, y: centre.y + drift_y * reach }, half };
}

/**
 * Moves a body's centre along x and then y, as far as walls and obstacles let it.
 * @type {(centre: Point, step: Point, map: ArenaMap, obstacles: Rectangle[]) => void}
 */
function slide(centre, step, map, obstacles) {
  for (const axis of /** @type {const} */ (["x", "y"])) {
    let along = step[axis];
    const [[left, right], [top, bottom]] = /** @type {const} */ (["x", "y"]).map((side) => [
      tileIndex(centre[side] - bodyHalf[side] - Math.abs(along)),
      tileIndex(centre[side] + bodyHalf[side] + Math.abs(along)),
    ]);
    for (let y = top; y <= bottom; ++y) {
      for (let x = left; x <= right; ++x) {
        if (map.tile(x, y) !== "#") continue;
        const wall = { centre: { x: (x + 0.5) * tileSide, y: (y + 0.5) * tileSide }, half: wallHalf };
        along = cutShort(along, axis, centre, wall);
      }
    }
    for (const obstacle of obstacles) along = cutShort(along, axis, centre, obstacle);
    centre[axis] += along;
  }
}

/**
 * @param {Record<string, any>} body Its `Position` and `Dash` are changed.
 * @param {Circumstances} circumstances
 */
export function walk({ Position: position, Dash: dash }, circumstances) {
  const { tick, map, obstacles } = circumstances;
  const step = ownStep(dash, circumstances);
  if (isOnPlatform(position, tick - 1)) step.x += platformNear(position, tick).x - platformNear(position, tick - 1).x;
  const solids = obstacles.filter(({ is_solid }) => is_solid).map((obstacle) => rectangleOf(obstacle, tick));
  slide(position, step, map, solids);
}
