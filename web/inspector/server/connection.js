/** @import { Game, Status, Tick } from './types.js' */
import { Signal } from "../ui/signal.js";
import { asApiError, get, post } from "./api.js";
import { repeat } from "./repeat.js";
import { storedToken, takeTokenFromAddress, TokenPrompt } from "./token.js";

/** @typedef {{game: Game, status: Signal<Status>}} InitialState */
/** @typedef {{kind: 'connecting' | 'away' | 'waiting' | 'locked' | 'refused', reason: string}} Outage */

const STATUS_PERIOD_MS = 250;
const RETRY_PERIOD_MS = 1000;
const GAME_PERIOD_MS = 5000;
const SLOW_ANSWER_MS = 4000;
const TICKS_KEPT = 600;

/** @type {Record<number, Outage['kind']>} */
const OUTAGE_BY_STATUS = { 401: "locked", 403: "refused", 429: "waiting", 503: "waiting" };

/** Keeps the world's status fresh, and alone decides whether the server is there. */
export class ServerConnection {
  outage = new Signal(/** @type {Outage | null} */ ({ kind: "connecting", reason: "" }));
  /** Counts the times that earlier answers may have stopped being true, even for the same tick. */
  invalidations = new Signal(0);
  /** The last ticks, oldest first. @type {Tick[]} */
  ticks = [];
  /** Asks for the status at once. */
  refresh = () => {};

  /** @type {InitialState | null} */
  #initial = null;
  #gameCheckedAt = -Infinity;
  #retryAt = 0;
  /** @type {Promise<unknown>} */
  #lastCommand = Promise.resolve();
  /** Those that wait for the next status. @type {((value?: unknown) => void)[]} */
  #waiting = [];
  #prompt = new TokenPrompt(() => {
    this.#retryAt = 0;
    this.refresh();
  });

  /** @returns {Promise<InitialState>} Once the server has answered for the first time. */
  open() {
    takeTokenFromAddress();
    this.outage.watch(() => this.invalidations.value++);
    return new Promise((resolve) => {
      this.refresh = repeat(STATUS_PERIOD_MS, async () => {
        const waiting = this.#waiting.splice(0);
        if (performance.now() >= this.#retryAt) await this.#pollStatus();
        for (const release of waiting) release();
        if (this.#initial) resolve(this.#initial);
      });
    });
  }

  /**
   * Posts what changes the status.
   * @param {string} path
   * @param {object} [body]
   */
  command(path, body) {
    const answer = post(path, JSON.stringify(body)).finally(this.refresh);
    this.#lastCommand = Promise.allSettled([answer]);
    return answer;
  }

  /** Waits until the status is newer than this call, and than the last command. */
  async catchUp() {
    await this.#lastCommand;
    await new Promise((resolve) => {
      this.#waiting.push(resolve);
      this.refresh();
    });
  }

  /**
   * Like `repeat`, but rests during an outage and after a failure.
   * @param {number} period
   * @param {() => Promise<void>} job
   * @param {(problem: string) => void} report Gets why the server refused a run, and '' after a good one.
   */
  poll(period, job, report) {
    return repeat(period, async () => {
      if (this.outage.value) return;
      try {
        await job();
        report("");
      } catch (error) {
        const { isAbandoned, isOutage, message } = asApiError(error);
        if (isAbandoned) return;
        if (!isOutage) report(message);
        await new Promise((resolve) => setTimeout(resolve, RETRY_PERIOD_MS));
      }
    });
  }

  async #pollStatus() {
    const token = storedToken();
    const slowTimer = setTimeout(() => {
      this.outage.value ??= {
        kind: "waiting",
        reason: "The world is in a long tick, or its workers are changing.",
      };
    }, SLOW_ANSWER_MS);
    try {
      const game = await this.#game();
      /** @type {Status} */
      const status = await get("status", { since: this.ticks.at(-1)?.tick ?? 0 });
      this.#initial ??= { game, status: new Signal(status) };
      const isReopened = status.session !== this.#initial.status.value.session;
      this.ticks = isReopened ? [] : [...this.ticks, ...status.ticks].slice(-TICKS_KEPT);
      this.#initial.status.value = status;
      if (isReopened) this.invalidations.value++;
      this.#prompt.hide();
      this.outage.value = null;
    } catch (error) {
      const { status, message } = asApiError(error);
      this.#retryAt = performance.now() + (token === storedToken() ? RETRY_PERIOD_MS : 0);
      this.outage.value = { kind: OUTAGE_BY_STATUS[status] ?? "away", reason: message };
      if (status === 401) this.#prompt.show(token);
    } finally {
      clearTimeout(slowTimer);
    }
  }

  /** @returns {Promise<Game>} */
  async #game() {
    const known = this.#initial?.game;
    if (known && !this.outage.value && performance.now() < this.#gameCheckedAt + GAME_PERIOD_MS) return known;
    const game = await get("game");
    this.#gameCheckedAt = performance.now();
    if (!known || JSON.stringify(game) === JSON.stringify(known)) return game;
    // Every part is built around the game, and another game may bring another release of this page.
    location.reload();
    return new Promise(() => {});
  }
}
