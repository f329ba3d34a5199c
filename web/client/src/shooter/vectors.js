/** @import { Position as Vector } from "../types.js" */

export const axes = /** @type {const} */ (["x", "y", "z"]);
export const zero = Object.freeze({ x: 0, y: 0, z: 0 });

/** @type {(start: Vector, offset: Vector, times?: number) => Vector} */
export const plus = (start, offset, times = 1) => ({
  x: start.x + times * offset.x,
  y: start.y + times * offset.y,
  z: start.z + times * offset.z,
});

/** @type {(left: Vector, right: Vector) => Vector} */
export const minus = (left, right) => plus(left, right, -1);

/** @type {(left: Vector, right: Vector) => number} */
export const dot = (left, right) => left.x * right.x + left.y * right.y + left.z * right.z;

/** @type {(left: Vector, right: Vector) => Vector} */
export const cross = (left, right) => ({
  x: left.y * right.z - left.z * right.y,
  y: left.z * right.x - left.x * right.z,
  z: left.x * right.y - left.y * right.x,
});

/** @param {Vector} offset */
export const lengthOf = (offset) => Math.sqrt(dot(offset, offset));
