/** Turns totals that only grow into rates, from one round of readings to the next. */
export class Rates {
  /** @type {Map<string, number>} */
  #last = new Map();
  /** @type {Map<string, number>} */
  #current = new Map();
  #time = 0;
  #seconds = 0;

  /** Starts a round, and forgets whatever the last one did not read. */
  advance() {
    const now = performance.now();
    [this.#last, this.#current] = [this.#current, new Map()];
    [this.#seconds, this.#time] = [(now - this.#time) / 1000, now];
  }

  /**
   * @param {string} key
   * @param {number} total
   * @returns {number} For each second, or NaN for a total that is new or has started again.
   */
  of(key, total) {
    this.#current.set(key, total);
    const growth = total - (this.#last.get(key) ?? NaN);
    return growth >= 0 ? growth / this.#seconds : NaN;
  }
}
