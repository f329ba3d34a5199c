/** @typedef {{type: string, entity: string, tick: number}} Key */
/** @typedef {Key & {isRolledBack: boolean, isSent: boolean}} Entry */

/**
 * The effects that a client has predicted lately, so that it shows none twice. A rollback or a late press can move an
 * effect by a few ticks, so those of one type and entity that lie close together count as one.
 */
export class EffectLog {
  #tolerance;
  /** @type {Entry[]} */
  #entries = [];

  /** @param {number} tickHz */
  constructor(tickHz) {
    this.#tolerance = Math.floor(tickHz / 4) + 1;
  }

  /**
   * Returns whether the effect is new.
   * @param {Key} key
   */
  notePredicted(key) {
    const same = this.#nearest(key, (entry) => entry.isRolledBack);
    if (same) Object.assign(same, { tick: key.tick, isRolledBack: false });
    else this.#entries.push({ ...key, isRolledBack: false, isSent: false });
    return !same;
  }

  /**
   * Returns whether the effect is new. It keeps no note of one that is, which lies before all that is predicted.
   * @param {Key} key
   */
  noteSent(key) {
    const same = this.#nearest(key, (entry) => !entry.isSent);
    if (same) same.isSent = true;
    return !same;
  }

  /**
   * @param {number} tick Those after it are run again.
   * @param {string} except The type that is not predicted a second time
   */
  rollBack(tick, except) {
    for (const entry of this.#entries) entry.isRolledBack ||= entry.tick > tick && entry.type !== except;
  }

  /** @param {number} heard The server's latest tick */
  forgetOld(heard) {
    // A reliable message can be some round trips late.
    this.#entries = this.#entries.filter(({ tick }) => tick + 12 * this.#tolerance >= heard);
  }

  /**
   * @param {Key} key
   * @param {(entry: Entry) => boolean} isFree
   */
  #nearest({ type, entity, tick }, isFree) {
    const gap = (/** @type {Entry} */ entry) => Math.abs(entry.tick - tick);
    return this.#entries
      .filter((entry) => entry.type === type && entry.entity === entity && gap(entry) <= this.#tolerance)
      .sort((left, right) => gap(left) - gap(right))
      .find(isFree);
  }
}
