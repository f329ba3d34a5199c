import { clamp } from "./numbers.js";

/** @typedef {{tick: number, leaves: unknown[]}} Row */

/** The delay bounds them, but for a server that states an absurd pace. */
const maxRows = 2 ** 20;

/** The recent values of one part of one entity. It always has a row. */
export class ValueHistory {
  #rows;

  /** @param {Row} row */
  constructor(row) {
    this.#rows = [row];
    this.latest = row;
  }

  /**
   * After a gap of more than two intervals, the entity is taken to have been at rest for most of it.
   * @param {Row} row
   * @param {number} interval
   */
  add(row, interval) {
    if (row.tick - this.latest.tick > 2 * interval + 1)
      this.#rows.push({ tick: row.tick - interval, leaves: this.latest.leaves });
    this.#rows.push((this.latest = row));
  }

  /** @param {number} tick */
  forgetBefore(tick) {
    const rows = this.#rows;
    while (rows.length > maxRows || (rows.length > 1 && rows[1].tick <= tick)) rows.shift();
  }

  /**
   * The values on either side of a moment, and how far it is from the one to the other.
   * @param {number} tick
   */
  at(tick) {
    const rows = this.#rows;
    let later = tick >= this.latest.tick ? rows.length : 0;
    for (let last = rows.length; later < last; ) {
      const middle = (later + last) >>> 1;
      if (rows[middle].tick <= tick) later = middle + 1;
      else last = middle;
    }
    const from = rows[Math.max(later - 1, 0)];
    const to = rows[Math.min(later, rows.length - 1)];
    return { from: from.leaves, to: to.leaves, share: from === to ? 0 : (tick - from.tick) / (to.tick - from.tick) };
  }
}

/** A part of how many ticks in the past an entity is drawn. It changes gently, so the entity never jumps or goes back. */
export class InterpolationDelay {
  #from = 0;
  #target = 0;
  #since = 0;
  #maxChange;

  /** @param {number} maxChange In ticks for each tick */
  constructor(maxChange) {
    this.#maxChange = maxChange;
  }

  /** @param {number} now In ticks */
  at(now) {
    const most = this.#maxChange * Math.max(now - this.#since, 0);
    return this.#from + clamp(this.#target - this.#from, -most, most);
  }

  /**
   * @param {number} target
   * @param {number} now
   */
  setTarget(target, now) {
    this.#from = this.#target === 0 ? target : this.at(now);
    this.#target = target;
    this.#since = now;
  }
}
