/** @import { Worker } from '../server/types.js' */
/** @import { AppState } from '../app_state.js' */
import { get } from "../server/api.js";

const FRESH_MS = 5000;

/** Which process each worker is. A dead worker's number can pass to another, and then its cells have moved. */
export class Processes {
  /** @type {string[]} */
  #labels = [];
  #fetchedAt = -Infinity;
  #status;

  /** @param {AppState} app */
  constructor({ connection, status }) {
    this.#status = status;
    connection.invalidations.watch(() => (this.#fetchedAt = -Infinity));
  }

  async labels() {
    const isFresh = performance.now() < this.#fetchedAt + FRESH_MS;
    if (isFresh && this.#labels.length === this.#status.value.workers) return this.#labels;
    /** @type {{workers: Worker[]}} */
    const { workers } = await get("workers");
    this.#fetchedAt = performance.now();
    this.#labels = workers.map(({ label }) => label);
    return this.#labels;
  }
}
