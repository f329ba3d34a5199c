// As map.cpp.

import { grain } from "./protocol.js";

/** @import { Point } from "./protocol.js" */

export const tileSide = 2;
export const platformHalf = 3;
const blockTiles = 24;
const blockSide = tileSide * blockTiles;

/** @param {number} coordinate */
export const tileIndex = (coordinate) => Math.floor(coordinate / tileSide);

export class ArenaMap {
  #rows;
  #tiles;

  /** @param {{blocks: number, rows: readonly string[]}} layout */
  constructor({ blocks, rows }) {
    this.#rows = rows;
    this.#tiles = blocks * blockTiles;
  }

  /**
   * @param {number} x
   * @param {number} y
   */
  tile(x, y) {
    const isOutside = x < 0 || y < 0 || x >= this.#tiles || y >= this.#tiles;
    return isOutside ? "#" : this.#rows[y % blockTiles][x % blockTiles];
  }

  /**
   * Where the line meets its first wall, or else `to`.
   * @param {Point} from
   * @param {Point} to
   */
  cutAtWall(from, to) {
    const way = { x: to.x - from.x, y: to.y - from.y };
    const at = { x: tileIndex(from.x), y: tileIndex(from.y) };
    const exit = (/** @type {"x" | "y"} */ axis) =>
      way[axis] === 0 ? Infinity : ((at[axis] + (way[axis] > 0 ? 1 : 0)) * tileSide - from[axis]) / way[axis];
    for (let share = 0; share < 1; ) {
      if (this.tile(at.x, at.y) === "#") return { x: from.x + share * way.x, y: from.y + share * way.y };
      const axis = exit("x") <= exit("y") ? "x" : "y";
      share = exit(axis);
      at[axis] += way[axis] > 0 ? 1 : -1;
    }
    return to;
  }
}

/**
 * The centre of the platform in the point's block, at the end of that tick.
 * @type {(point: Point, tick: number) => Point}
 */
export function platformNear({ x, y }, tick) {
  const crossingTicks = 576;
  const dock = { x: 15, y: 29 };
  const phase = tick % (2 * crossingTicks);
  const ticksOut = Math.min(phase, 2 * crossingTicks - phase);
  return {
    x: Math.floor(x / blockSide) * blockSide + dock.x + ticksOut * 8 * grain,
    y: Math.floor(y / blockSide) * blockSide + dock.y,
  };
}

/** @type {(point: Point, tick: number) => boolean} */
export function isOnPlatform(point, tick) {
  const centre = platformNear(point, tick);
  return Math.max(Math.abs(point.x - centre.x), Math.abs(point.y - centre.y)) <= platformHalf;
}
