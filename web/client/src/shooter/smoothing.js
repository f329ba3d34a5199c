import { lengthOf, minus, plus, zero } from "./vectors.js";

/** @import { Position } from "../types.js" */
/** @import { Timeline } from "./timeline.js" */

/** Where the predicted avatar is drawn. */
export class Smoothing {
  #options;
  /** @type {Position} */
  #error = zero;

  /** @param {{smoothingSeconds: number, maxSmoothedDistance: number}} options */
  constructor(options) {
    this.#options = options;
  }

  /**
   * @param {Timeline<any>} timeline
   * @param {number} phase The share of the way from the tick before the latest
   */
  place(timeline, phase) {
    const latest = timeline.latest?.Position;
    if (!latest) return undefined;
    return plus(plus(latest, this.#offsetTo(timeline.previous?.Position, latest), 1 - phase), this.#error);
  }

  /**
   * After a rollback, keeps it where it was drawn before.
   * @param {Position | undefined} before
   * @param {Timeline<any>} timeline
   * @param {number} phase
   */
  hold(before, timeline, phase) {
    this.#error = zero;
    this.#error = this.#offsetTo(before, this.place(timeline, phase));
  }

  /** @param {number} seconds */
  fade(seconds) {
    const { smoothingSeconds } = this.#options;
    this.#error = plus(zero, this.#error, smoothingSeconds > 0 ? Math.exp(-seconds / smoothingSeconds) : 0);
  }

  /**
   * None that is too long to be smoothed.
   * @param {Position | undefined} place
   * @param {Position | undefined} from
   */
  #offsetTo(place, from) {
    const offset = place && from ? minus(place, from) : zero;
    return lengthOf(offset) <= this.#options.maxSmoothedDistance ? offset : zero;
  }
}
