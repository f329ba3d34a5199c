/** @import { MapAnswer } from '../server/types.js' */
/** @import { Place, Plane, Rectangle } from './geometry.js' */
import { clamp } from "../ui/numbers.js";
import { holds, shortest } from "./geometry.js";

const LEAST_GLIDE_MS = 50;
const MOST_GLIDE_MS = 2000;
const STEP_GLIDE_MS = 150;
/** Over more ticks than this, a straight line says nothing of the way that an entity took. */
const MOST_TICKS_GLIDED = 60;
const NONE = { id: [], u: [], v: [], cell: [], kind: [] };

/** The entities of one answer, each gliding to its place from where it was last drawn. */
export class Dots {
  #tick;
  #targets;
  /** @type {Map<string, number>} */
  #indices = new Map();
  #lagU;
  #lagV;
  /** @type {number} */
  #start = performance.now();
  /** @type {number} */
  #duration = STEP_GLIDE_MS;

  /**
   * @param {MapAnswer} answer
   * @param {Plane} plane
   * @param {Dots | null} previous
   * @param {boolean} hasRun Whether the world has run since then, and not been stepped.
   */
  constructor({ tick, entities, kinds, ghosts }, plane, previous, hasRun) {
    this.#tick = tick;
    this.#targets = entities ?? NONE;
    const { id, u, v, cell, kind } = this.#targets;
    this.ids = id;
    this.cell = cell;
    this.kind = kind;
    this.kinds = kinds ?? [];
    /** Where each is drawn, as of the last `glide`. */
    this.u = Float64Array.from(u);
    this.v = Float64Array.from(v);
    /** How far each has lately moved in a tick. */
    this.speedU = new Float32Array(id.length);
    this.speedV = new Float32Array(id.length);
    this.#lagU = new Float64Array(id.length);
    this.#lagV = new Float64Array(id.length);
    id.forEach((name, index) => this.#indices.set(name, index));
    if (previous && Math.abs(tick - previous.#tick) <= MOST_TICKS_GLIDED)
      this.#continue(previous, plane, hasRun);
    this.ghosts = ghosts ? this.#matchGhosts(ghosts) : [];
  }

  /**
   * @param {number} now
   * @returns {boolean} Whether they are still on their way.
   */
  glide(now) {
    const left = this.#share(now);
    const { u, v } = this.#targets;
    for (let index = 0; index < u.length; index++) {
      this.u[index] = u[index] + left * this.#lagU[index];
      this.v[index] = v[index] + left * this.#lagV[index];
    }
    return left > 0 && u.length > 0;
  }

  /**
   * @param {string | null} id
   * @returns {Place | null}
   */
  placeOf(id) {
    const index = this.#indices.get(id ?? "");
    return index === undefined ? null : { u: this.u[index], v: this.v[index] };
  }

  /**
   * @param {Place} place
   * @param {number} reach
   */
  nearest({ u, v }, reach) {
    let found = null;
    let least = reach ** 2;
    for (let index = 0; index < this.ids.length; index++) {
      const square = (this.u[index] - u) ** 2 + (this.v[index] - v) ** 2;
      if (square < least) [found, least] = [this.ids[index], square];
    }
    return found;
  }

  /** @param {string} id */
  componentsOf(id) {
    return this.kinds[this.kind[this.#indices.get(id) ?? -1]] ?? [];
  }

  /**
   * @param {Rectangle} view
   * @returns {number[]} How many of each kind are in it.
   */
  countKinds(view) {
    const { u, v, kind } = this.#targets;
    const counts = this.kinds.map(() => 0);
    kind.forEach((place, index) => (counts[place] += Number(holds(view, u[index], v[index]))));
    return counts;
  }

  /** @param {number} now */
  #share(now) {
    return clamp(1 - (now - this.#start) / this.#duration, 0, 1);
  }

  /**
   * @param {Dots} previous
   * @param {Plane} plane
   * @param {boolean} hasRun
   */
  #continue(previous, { period }, hasRun) {
    const ticks = this.#tick - previous.#tick;
    const gap = this.#start - previous.#start;
    const left = ticks === 0 ? 1 : previous.#share(this.#start);
    if (ticks === 0) {
      [this.#start, this.#duration] = [previous.#start, previous.#duration];
    } else if (hasRun) {
      // A little longer than the gap, so that a late answer does not make them stand.
      this.#duration = clamp((previous.#duration + 1.2 * gap) / 2, LEAST_GLIDE_MS, MOST_GLIDE_MS);
    }
    const { u, v } = this.#targets;
    this.ids.forEach((id, index) => {
      const old = previous.#indices.get(id);
      if (old === undefined) return;
      const movedU = shortest(u[index] - previous.#targets.u[old], period.u);
      const movedV = shortest(v[index] - previous.#targets.v[old], period.v);
      this.#lagU[index] = left * previous.#lagU[old] - movedU;
      this.#lagV[index] = left * previous.#lagV[old] - movedV;
      this.speedU[index] = ticks ? movedU / ticks : previous.speedU[old];
      this.speedV[index] = ticks ? movedV / ticks : previous.speedV[old];
    });
  }

  /**
   * A ghost has no id, but stands exactly where its entity does, and so can glide with it.
   * @param {NonNullable<MapAnswer['ghosts']>} ghosts
   */
  #matchGhosts({ u, v, cell }) {
    const byAcross = new Map(this.#targets.u.map((across, index) => [across, index]));
    return u.map((across, ghost) => {
      const index = byAcross.get(across) ?? -1;
      return {
        u: across,
        v: v[ghost],
        cell: cell[ghost],
        index: this.#targets.v[index] === v[ghost] ? index : -1,
      };
    });
  }
}
