import { Netcode } from "./netcode.js";

/** @import { ClientOptions, Ticket, TicketSource } from "./types.js" */

const firstPauseMs = 125;
const longestPauseMs = 2000;
const longestTimerMs = 2 ** 31 - 1;

/** @returns {Promise<Required<ClientOptions>["WebSocket"]>} */
export async function defaultWebSocket() {
  if (globalThis.WebSocket) return globalThis.WebSocket;
  // By a variable, so that bundlers leave it out of a page.
  const name = "ws";
  try {
    return (await import(/* @vite-ignore */ /* webpackIgnore: true */ name)).default;
  } catch (cause) {
    throw new Error("there is no WebSocket here; install the package ws, or use Node 22 or later", { cause });
  }
}

/** @param {Ticket} ticket */
function tokenOf(ticket) {
  const { token, url } = ticket ?? {};
  if (!token || typeof url !== "string") throw new TypeError("a ticket must have a token and a url");
  return typeof token === "string"
    ? Uint8Array.from(atob(token), (letter) => letter.charCodeAt(0))
    : new Uint8Array(token);
}

/** Fetches tickets and opens sockets, less and less often, for up to `patienceSeconds`. */
export class Reconnector {
  #options;
  #series = new AbortController();
  #pauseMs = firstPauseMs;
  #problem = "";
  /** @type {number | undefined} */
  #retryTimer;
  /** @type {number | undefined} */
  #giveUpTimer;

  /**
   * @param {object} options
   * @param {TicketSource} options.tickets
   * @param {Required<ClientOptions>["WebSocket"]} options.WebSocket
   * @param {number} options.patienceSeconds
   * @param {(socket: WebSocket, netcode: Netcode) => void} options.onSocket Must lead to `retry` or `stop`.
   * @param {(reason: string) => void} options.onGiveUp
   */
  constructor(options) {
    this.#options = options;
  }

  /** Begins a series of attempts. */
  begin() {
    const { patienceSeconds, onGiveUp } = this.#options;
    this.stop();
    this.#series = new AbortController();
    this.#pauseMs = firstPauseMs;
    this.#problem = "the first attempt is still under way";
    this.#giveUpTimer = setTimeout(
      () => onGiveUp(`no connection within ${patienceSeconds} s: ${this.#problem}`),
      Math.min(1000 * patienceSeconds, longestTimerMs),
    );
    this.#attempt();
  }

  /** @param {string} problem */
  retry(problem) {
    this.#problem = problem;
    // The clients of a lost gateway should not all come back at once.
    this.#retryTimer = setTimeout(() => this.#attempt(), this.#pauseMs * (0.5 + Math.random() / 2));
    this.#pauseMs = Math.min(2 * this.#pauseMs, longestPauseMs);
  }

  stop() {
    this.#series.abort();
    clearTimeout(this.#retryTimer);
    clearTimeout(this.#giveUpTimer);
  }

  async #attempt() {
    const { tickets, WebSocket, onSocket } = this.#options;
    const { signal } = this.#series;
    try {
      const ticket = await tickets({ signal });
      if (signal.aborted) return;
      const netcode = new Netcode(tokenOf(ticket));
      onSocket(/** @type {globalThis.WebSocket} */ (new WebSocket(ticket.url)), netcode);
    } catch (error) {
      if (!signal.aborted) this.retry(error instanceof Error ? error.message : String(error));
    }
  }
}
