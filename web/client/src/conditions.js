// A simulated bad network.

import { requireWithin } from "./numbers.js";

/** @import { NetworkConditions } from "./types.js" */

const longestDelayMs = 1000;
/** Beyond that, the oldest goes early. */
const maxWaiting = 4096;

/** @param {NetworkConditions} conditions */
export function checkedConditions({ delayMs = 0, jitterMs = 0, loss = 0, ...others }) {
  const [unknownKey] = Object.keys(others);
  if (unknownKey !== undefined) throw new TypeError(`there is no condition ${unknownKey}, only delayMs, jitterMs and loss`);
  requireWithin("delayMs", delayMs, longestDelayMs);
  requireWithin("jitterMs", jitterMs, longestDelayMs);
  requireWithin("loss", loss, 1);
  return Object.freeze({ delayMs, jitterMs, loss });
}

/** One direction of a connection. It keeps the order, as a WebSocket does. */
export class DelayLine {
  #conditions;
  /** @type {{dueMs: number, deliver: () => unknown}[]} */
  #waiting = [];
  /** @type {number | undefined} */
  #timer;

  /** @param {() => Required<NetworkConditions>} conditions */
  constructor(conditions) {
    this.#conditions = conditions;
  }

  /** Whether the next packet is lost. */
  loses() {
    return Math.random() < this.#conditions().loss;
  }

  /** @param {() => unknown} deliver */
  add(deliver) {
    const { delayMs, jitterMs } = this.#conditions();
    const now = performance.now();
    this.#waiting.push({ dueMs: now + delayMs + jitterMs * (2 * Math.random() - 1), deliver });
    // Timers hardly run in a hidden tab, so each packet moves the earlier ones along.
    this.release(now);
  }

  /** @param {number} untilMs */
  release(untilMs) {
    const waiting = this.#waiting;
    while (waiting.length > maxWaiting || waiting[0]?.dueMs <= untilMs) waiting.shift()?.deliver();
    clearTimeout(this.#timer);
    if (waiting.length > 0)
      this.#timer = setTimeout(() => this.release(performance.now()), Math.ceil(waiting[0].dueMs - performance.now()));
  }
}
