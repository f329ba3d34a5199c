import { clamp } from "../numbers.js";

/** How many ticks an input may be early or late, and how many a client repeats. */
export const inputWindow = 128;

/** Says when a client's next tick is due, and keeps the inputs that it must repeat. */
export class InputClock {
  /** Ticks in a second, at present. */
  tickHz = 0;
  #tick;
  /** The server's report on inputs up to this tick is out of date. */
  #lastJump;
  #now;
  /** Negative while it waits. It starts halfway, so that frames at the tick rate make one tick each. */
  #phase = 0.5;
  /** @type {unknown[]} */
  #unsettled = [];

  /**
   * @param {number} tick One that has been made already
   * @param {number} now In seconds
   */
  constructor(tick, now) {
    this.#tick = this.#lastJump = tick;
    this.#now = now;
  }

  /**
   * A clock for a client that has fallen behind the server. It goes on repeating the inputs that are not settled.
   * @param {number} tick A later one
   * @param {number} now
   * @param {unknown} idle The controls of the ticks that it skips
   */
  restarted(tick, now, idle) {
    const fresh = new InputClock(tick, now);
    if (tick >= this.#tick + inputWindow) return fresh;
    while (this.#tick < tick) this.add(idle);
    fresh.#unsettled = this.#unsettled;
    return fresh;
  }

  /** How much of the time to the next tick has passed. */
  get phase() {
    return clamp(this.#phase, 0, 1);
  }

  /** As after a tab has been hidden. */
  get isFarBehind() {
    return this.#phase > inputWindow;
  }

  /**
   * @param {number} now
   * @param {number} tickHz The rate at which the server runs at present
   * @param {{speed: number, jump: number, newest: bigint}} [timing]
   */
  advance(now, tickHz, timing) {
    this.tickHz = tickHz * (timing?.speed ?? 1);
    this.#phase += (now - this.#now) * this.tickHz;
    this.#now = now;
    if (!timing || timing.jump === 0 || timing.newest <= this.#lastJump) return;
    this.#phase += clamp(timing.jump, -inputWindow, inputWindow);
    this.#lastJump = this.#tick + Math.floor(Math.max(this.#phase, 0));
  }

  /**
   * It waits for a server that has been silent for too long.
   * @param {number} heard The server's latest tick
   */
  isDue(heard) {
    return this.#phase >= 1 && this.#tick < heard + inputWindow;
  }

  /** @param {unknown} controls For the next tick */
  add(controls) {
    ++this.#tick;
    --this.#phase;
    if (this.#unsettled.push(controls) > inputWindow) this.#unsettled.shift();
  }

  /** Call it once no more are due. */
  dropOverdue() {
    this.#phase = Math.min(this.#phase, 1);
  }

  /**
   * The `TimedInputs` with all inputs after that tick.
   * @param {number} settled
   */
  packetAfter(settled) {
    // The last is always sent, so that the server can tell how late it is.
    this.#unsettled = this.#unsettled.slice(-Math.max(this.#tick - settled, 1));
    return { first_tick: this.#tick + 1 - this.#unsettled.length, inputs: [...this.#unsettled] };
  }
}
