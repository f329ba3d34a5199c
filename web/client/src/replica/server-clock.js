import { clamp } from "../numbers.js";

/** Estimates which of the server's ticks is arriving at any moment. */
export class ServerClock {
  /** In ticks. */
  jitter = 0;
  #pace = 1;
  #tickHz;
  #longestGap;
  #seconds;
  #ticks = 0;
  /** When that was worked out, unless something has changed since. Each entity of a frame asks at the same moment. */
  #askedAt = NaN;
  #heard = 0;
  /** @type {number | undefined} */
  #heardAt;
  /** As of `heardAt`. */
  #estimate = 0;

  /**
   * @param {number} tickHz
   * @param {() => number} seconds
   */
  constructor(tickHz, seconds) {
    this.#tickHz = tickHz;
    this.#longestGap = Math.max(tickHz / 2, 4);
    this.#seconds = seconds;
  }

  /** The share of its tick rate at which the server runs. */
  get pace() {
    return this.#pace;
  }

  set pace(pace) {
    this.ticks();
    const now = this.#seconds();
    this.#estimate = this.#estimateAt(now);
    if (this.#heardAt !== undefined) this.#heardAt = now;
    this.#pace = pace;
    this.#askedAt = NaN;
  }

  /** It never goes back, but waits for an estimate that has. It also waits for a server that has paused. */
  ticks() {
    const now = this.#seconds();
    if (now === this.#askedAt) return this.#ticks;
    this.#askedAt = now;
    const estimate = this.#estimateAt(now);
    return (this.#ticks = Math.max(this.#ticks, Math.min(estimate, this.#heard + this.#longestGap)));
  }

  /** @param {number} tick One that is later than all before */
  hear(tick) {
    this.ticks();
    const now = this.#seconds();
    const estimate = this.#estimateAt(now);
    const error = tick - estimate;
    // At the start, or after a pause.
    if (this.#heardAt === undefined || Math.abs(error) > this.#longestGap) {
      this.#estimate = tick;
    } else {
      const share = clamp(2 * (now - this.#heardAt), 0.02, 0.5);
      this.#estimate = estimate + error * share;
      this.jitter += (Math.abs(error) - this.jitter) * share;
    }
    this.#heard = tick;
    this.#askedAt = NaN;
    this.#heardAt = now;
  }

  /** @param {number} now */
  #estimateAt(now) {
    return this.#estimate + (now - (this.#heardAt ?? now)) * this.#tickHz * this.#pace;
  }
}
