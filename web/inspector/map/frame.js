/** @import { Cell, MapAnswer } from '../server/types.js' */
/** @import { Grid } from './density.js' */
/** @import { Plane, Rectangle } from './geometry.js' */
import { sum } from "../ui/numbers.js";
import { Changes } from "./changes.js";
import { Density } from "./density.js";
import { Dots } from "./dots.js";

/** @typedef {Cell & {area: Rectangle, process: string}} PlacedCell */
/**
 * @typedef {object} MapQuery
 * @property {string} key Frames of one key show the same things, if not the same place or tick.
 * @property {Plane} plane
 * @property {Grid} grid
 * @property {string[]} processes The label of each worker.
 * @property {boolean} isPast
 * @property {boolean} isRunning
 */

/** One tick's time is noisy, so a cell's moves only this share of the way to it with each answer. */
const LOAD_EASING = 0.15;

/** One answer about the map, made ready to draw. */
export class Frame {
  /**
   * @param {MapAnswer} answer
   * @param {MapQuery} query
   * @param {Frame | null} previous The last of that key.
   */
  constructor(answer, { key, plane, grid, processes, isPast, isRunning }, previous) {
    this.key = key;
    this.plane = plane;
    this.isPast = isPast;
    this.isRunning = isRunning;
    const hasRun = isRunning && previous?.isRunning === true;
    this.tick = answer.tick;
    this.count = answer.count;
    const earlierMs = new Map(previous?.cells.map(({ id, ms }) => [id, ms]));
    const easing = isRunning ? LOAD_EASING : 1;
    /** @type {PlacedCell[]} */
    this.cells = answer.cells.map((cell) => {
      const earlier = earlierMs.get(cell.id) ?? cell.ms;
      const ms = earlier + easing * (cell.ms - earlier);
      return { ...cell, ms, area: plane.rectangle(cell.bounds), process: processes[cell.worker] };
    });
    this.heaviestMs = Math.max(0, ...this.cells.map(({ ms }) => ms));
    this.handoverCount = sum(answer.handovers.map(({ count }) => count));
    /** @type {Dots} */
    this.dots = new Dots(answer, plane, previous?.dots ?? null, hasRun);
    /** @type {Density | null} */
    this.density = answer.density && new Density(answer.density.counts, grid, previous?.density ?? null);
    /** @type {Changes} */
    this.changes = new Changes(answer, this.cells, previous?.changes ?? null, hasRun);
  }

  /** @param {Rectangle} view */
  countIn(view) {
    return this.density ? this.count - this.density.countOutside(view) : sum(this.dots.countKinds(view));
  }
}
