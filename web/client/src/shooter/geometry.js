// Where a shot meets a `HitShape`. Each `enter` gives the share of its way at which a line enters a shape around the
// origin: 0 if it starts inside, and Infinity if it misses.

import { axes, cross, dot, minus, plus, zero } from "./vectors.js";

/** @import { Position as Vector } from "../types.js" */

/** @typedef {(start: Vector, way: Vector, half: Vector) => number} Enter */
/** @typedef {{xyz: Vector, w: number}} Orientation */

/** @type {Enter} */
function enterSphere(start, way, { x: radius }) {
  const outside = dot(start, start) - radius * radius;
  if (outside <= 0) return 0;
  const approach = -dot(start, way);
  const discriminant = approach * approach - dot(way, way) * outside;
  return approach > 0 && discriminant >= 0 ? (approach - Math.sqrt(discriminant)) / dot(way, way) : Infinity;
}

/** @type {Enter} */
function enterBox(start, way, half) {
  let [first, last] = [0, 1];
  for (const axis of axes) {
    if (way[axis] === 0) {
      if (Math.abs(start[axis]) > half[axis]) return Infinity;
      continue;
    }
    const face = Math.sign(way[axis]) * half[axis];
    first = Math.max(first, (-face - start[axis]) / way[axis]);
    last = Math.min(last, (face - start[axis]) / way[axis]);
  }
  return first <= last ? first : Infinity;
}

/** @type {Enter} */
function enterCapsule(start, way, half) {
  const cap = { ...zero, z: Math.max(half.z - half.x, 0) };
  const side = enterSphere({ ...start, z: 0 }, { ...way, z: 0 }, half);
  return Math.min(
    Math.abs(start.z + side * way.z) <= cap.z ? side : Infinity,
    enterSphere(minus(start, cap), way, half),
    enterSphere(plus(start, cap), way, half),
  );
}

/** By `HitShape::Kind`. */
const enters = [enterSphere, enterBox, enterCapsule];

/** @type {(vector: Vector, turn: Orientation | undefined) => Vector} */
function turnedBack(vector, turn) {
  if (!turn) return vector;
  const twice = plus(zero, cross(vector, turn.xyz), 2);
  return plus(plus(vector, twice, turn.w), cross(twice, turn.xyz));
}

/**
 * The share of its way at which the shot meets the shape, which is above 1 if it misses.
 * @param {{from: Vector, to: Vector}} shot
 * @param {{position: Vector, turn?: Orientation, shape: {kind: number, half: Vector}}} pose
 */
export function entryOf({ from, to }, { position, turn, shape }) {
  const [start, way] = [turnedBack(minus(from, position), turn), turnedBack(minus(to, from), turn)];
  return enters[shape.kind]?.(start, way, shape.half) ?? Infinity;
}
