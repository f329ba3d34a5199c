/** @import { Axis, Box, Game, Point } from '../server/types.js' */
import { toNumber } from "../server/api.js";

/** @typedef {{left: number, right: number, bottom: number, top: number}} Rectangle */
/** @typedef {{u: number, v: number}} Place Across and up, in the world's units. */

/** The world as one projection shows it. */
export class Plane {
  /**
   * @param {Game} game
   * @param {string} name `xy`, `xz` or `yz`
   */
  constructor(game, name) {
    this.name = name;
    this.across = /** @type {Axis} */ (name[0]);
    this.up = /** @type {Axis} */ (name[1]);
    this.depth = /** @type {Axis} */ ([..."xyz"].find((axis) => !name.includes(axis)));
    this.hasDepth = game.dimensions === 3;
    const { left, right, bottom, top } = this.rectangle(game.bounds);
    const isBounded = game.edges !== "open" && left < right && bottom < top;
    /** Null where the world has no end. */
    this.bounds = isBounded ? { left, right, bottom, top } : null;
    /** After how far the world repeats, or 0. */
    this.period = game.edges === "wrap" ? { u: right - left, v: top - bottom } : { u: 0, v: 0 };
  }

  /**
   * @param {Point} point
   * @returns {Place}
   */
  place(point) {
    return { u: toNumber(point[this.across]), v: toNumber(point[this.up]) };
  }

  /**
   * @param {Box} box
   * @returns {Rectangle}
   */
  rectangle(box) {
    const [min, max] = [this.place(box.min), this.place(box.max)];
    return { left: min.u, right: max.u, bottom: min.v, top: max.v };
  }

  /** @returns {Place[]} The shifts to the copies of a wrapping world that touch it, and no shift. */
  get shifts() {
    const steps = (/** @type {number} */ period) => (period ? [0, -period, period] : [0]);
    return steps(this.period.u).flatMap((u) => steps(this.period.v).map((v) => ({ u, v })));
  }
}

/**
 * The shortest way that is as good as this one, on an axis that may wrap.
 * @param {number} offset
 * @param {number} period
 */
export function shortest(offset, period) {
  return period ? offset - period * Math.round(offset / period) : offset;
}

/**
 * @param {Rectangle} rectangle
 * @param {number} u
 * @param {number} v
 */
export function holds({ left, right, bottom, top }, u, v) {
  return u >= left && u <= right && v >= bottom && v <= top;
}

/**
 * @param {Place} centre
 * @param {number} halfWidth
 * @param {number} halfHeight
 * @returns {Rectangle}
 */
export function around({ u, v }, halfWidth, halfHeight = halfWidth) {
  return { left: u - halfWidth, right: u + halfWidth, bottom: v - halfHeight, top: v + halfHeight };
}

/**
 * @param {Rectangle} rectangle
 * @returns {Place}
 */
export function middle({ left, right, bottom, top }) {
  return { u: (left + right) / 2, v: (bottom + top) / 2 };
}
