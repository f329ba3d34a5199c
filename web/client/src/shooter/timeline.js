/** @import { State } from "./types.js" */

/**
 * What a client has predicted for each tick that the server may yet contradict. A state is undefined while the user
 * has no avatar.
 * @template Input
 */
export class Timeline {
  #step;
  /** @type {{tick: number, input?: Input, state?: State}[]} Each has the state at its end. */
  #history;

  /**
   * @param {number} tick
   * @param {(state: State, tick: number, input: Input, isReplay: boolean) => State} step Changes no state.
   */
  constructor(tick, step) {
    this.#step = step;
    this.#history = [{ tick }];
  }

  get tick() {
    return this.#history[0].tick + this.#history.length - 1;
  }

  get latest() {
    return this.#history.at(-1)?.state;
  }

  get previous() {
    return this.#history.at(-2)?.state;
  }

  /** @param {Input} input */
  advance(input) {
    const [tick, state] = [this.tick + 1, this.latest];
    this.#history.push({ tick, input, state: state && this.#step(state, tick, input, false) });
  }

  /** @param {number} tick */
  stateAt(tick) {
    return this.#history[this.#indexOf(tick)].state;
  }

  /**
   * Takes the state for that tick's, and runs all later ticks again. Returns how many those are.
   * @param {number} from
   * @param {State | undefined} state
   */
  replay(from, state) {
    const [first, ...later] = this.#history.slice(this.#indexOf(from));
    first.state = state;
    for (const entry of later)
      entry.state = state &&= this.#step(state, entry.tick, /** @type {Input} */ (entry.input), true);
    return later.length;
  }

  /** @param {number} tick */
  forgetBefore(tick) {
    this.#history.splice(0, Math.min(this.#indexOf(tick), this.#history.length - 2));
  }

  /**
   * That of the oldest, for a tick before it.
   * @param {number} tick
   */
  #indexOf(tick) {
    return Math.max(tick - this.#history[0].tick, 0);
  }
}
