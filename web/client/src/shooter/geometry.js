// Where a shot meets a `HitShape`. Each `enter` gives the share of its path at which a line enters a shape around the
// origin: 0 if it starts inside, and Infinity if it misses.

import { axes, cross, dot, minus, plus, zero } from "./vectors.js";

/** @import { Position as Vector } from "../types.js" */

/** @typedef {(start: Vector, path: Vector, half: Vector) => number} Enter */
/** @typedef {{xyz: Vector, w: number}} Orientation */

/** @type {Enter} */
function enterSphere(start, path, { x: radius }) {
  const outside = dot(start, start) - radius * radius;
  if (outside <= 0) return 0;
  const approach = -dot(start, path);
  const discriminant = approach * approach - dot(path, path) * outside;
  return approach > 0 && discriminant >= 0 ? (approach - Math.sqrt(discriminant)) / dot(path, path) : Infinity;
}

/** @type {Enter} */
function enterBox(start, path, half) {
  let [first, last] = [0, 1];
  for (const axis of axes) {
    if (path[axis] === 0) {
      if (Math.abs(start[axis]) > half[axis]) return Infinity;
      continue;
    }
    const face = Math.sign(path[axis]) * half[axis];
    first = Math.max(first, (-face - start[axis]) / path[axis]);
    last = Math.min(last, (face - start[axis]) / path[axis]);
  }
  return first <= last ? first : Infinity;
}

/** @type {Enter} */
function enterCapsule(start, path, half) {
  const cap = { ...zero, z: Math.max(half.z - half.x, 0) };
  const side = enterSphere({ ...start, z: 0 }, { ...path, z: 0 }, half);
  return Math.min(
    Math.abs(start.z + side * path.z) <= cap.z ? side : Infinity,
    enterSphere(minus(start, cap), path, half),
    enterSphere(plus(start, cap), path, half),
  );
}

/** By `HitShape::Kind`. */
const enters = [enterSphere, enterBox, enterCapsule];

/** @type {(vector: Vector, orientation: Orientation | undefined) => Vector} */
function unrotated(vector, orientation) {
  if (!orientation) return vector;
  const twice = plus(zero, cross(vector, orientation.xyz), 2);
  return plus(plus(vector, twice, orientation.w), cross(twice, orientation.xyz));
}

/**
 * The share of its path at which the shot meets the shape, which is above 1 if it misses.
 * @param {{from: Vector, to: Vector}} shot
 * @param {{position: Vector, orientation?: Orientation, shape: {kind: number, half: Vector}}} pose
 */
export function entryOf({ from, to }, { position, orientation, shape }) {
  const [start, path] = [unrotated(minus(from, position), orientation), unrotated(minus(to, from), orientation)];
  return enters[shape.kind]?.(start, path, shape.half) ?? Infinity;
}
