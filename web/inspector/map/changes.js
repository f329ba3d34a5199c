/** @import { Axis, Cell, MapAnswer } from '../server/types.js' */
/** @import { PlacedCell } from './frame.js' */
import { toNumber } from "../server/api.js";

/**
 * @typedef {object} Mark
 * @property {'split' | 'merge' | 'move'} kind
 * @property {PlacedCell} whole The cell that split, or that a merge made, or that moved.
 * @property {PlacedCell[]} parts
 * @property {number} time
 */
/** @typedef {{from: PlacedCell, to: PlacedCell, count: number, time: number}} Flow */

export const MARK_MS = 1500;
export const FLOW_MS = 700;
/** Marks stay while the world is paused, and a step ages them by this much. */
const STEP_AGEING_MS = 400;
/** Of the cells that came or went between two answers. Matching them takes the square of this. */
const MOST_CELLS_MATCHED = 400;
/** @type {Axis[]} */
const AXES = ["x", "y", "z"];

/** What has lately happened to the cells: splits, merges, moves between workers, and handovers. */
export class Changes {
  #tick;
  #cells;
  #arrival = performance.now();
  /** Milliseconds for which the world has been seen to run. @type {number} */
  time = 0;
  /** @type {Mark[]} */
  marks = [];
  /** Those that this answer brought. @type {Mark[]} */
  newMarks = [];
  /** @type {Map<string, Flow>} */
  flows = new Map();

  /**
   * @param {MapAnswer} answer
   * @param {PlacedCell[]} cells
   * @param {Changes | null} previous
   * @param {boolean} hasRun
   */
  constructor({ tick, handovers }, cells, previous, hasRun) {
    this.#tick = tick;
    this.#cells = new Map(cells.map((cell) => [cell.id, cell]));
    if (previous) {
      const ageing = hasRun ? this.#arrival - previous.#arrival : STEP_AGEING_MS;
      this.time = previous.time + (tick === previous.#tick ? 0 : ageing);

      this.newMarks = compare(previous.#cells, this.#cells).map((change) => ({ ...change, time: this.time }));
      this.marks = [...previous.marks.filter(({ time }) => this.time - time < MARK_MS), ...this.newMarks];
      this.flows = new Map([...previous.flows].filter(([, flow]) => this.#lasts(flow)));
    }
    for (const { from, to, count } of handovers) {
      this.flows.set(`${cells[from].id} ${cells[to].id}`, {
        from: cells[from],
        to: cells[to],
        count,
        time: this.time,
      });
    }
  }

  /** @param {Flow} flow */
  #lasts({ from, to, time }) {
    return this.time - time < FLOW_MS && this.#cells.has(from.id) && this.#cells.has(to.id);
  }
}

/**
 * @param {Cell} outer
 * @param {Cell} inner
 */
function encloses({ bounds: outer }, { bounds: inner }) {
  return AXES.every(
    (axis) =>
      toNumber(outer.min[axis]) <= toNumber(inner.min[axis]) &&
      toNumber(inner.max[axis]) <= toNumber(outer.max[axis]),
  );
}

/**
 * A cell that has only come into view overlaps none that went, and so is no change.
 * @param {Map<string, PlacedCell>} before
 * @param {Map<string, PlacedCell>} after
 * @returns {Omit<Mark, 'time'>[]}
 */
function compare(before, after) {
  const gone = [...before.values()].filter(({ id }) => !after.has(id)).slice(0, MOST_CELLS_MATCHED);
  const come = [...after.values()].filter(({ id }) => !before.has(id)).slice(0, MOST_CELLS_MATCHED);
  const moved = [...after.values()].filter(
    ({ id, process }) => (before.get(id)?.process ?? process) !== process,
  );
  /** @type {(kind: Mark['kind'], wholes: PlacedCell[], others: PlacedCell[]) => Omit<Mark, 'time'>[]} */
  const match = (kind, wholes, others) =>
    wholes
      .map((whole) => ({ kind, whole, parts: others.filter((part) => encloses(whole, part)) }))
      .filter(({ parts }) => parts.length > 0);
  return [
    ...match("split", gone, come),
    ...match("merge", come, gone),
    ...moved.map((whole) => ({ kind: /** @type {const} */ ("move"), whole, parts: [] })),
  ];
}
