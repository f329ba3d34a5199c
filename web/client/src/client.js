// The entry point; docs/guide/browser-client.md is the manual.

import { defaultWebSocket } from "./reconnector.js";
import { Client } from "./game-client.js";
import { requireWithin } from "./numbers.js";
import { developmentTickets } from "./tickets.js";

export { Entity } from "./replica/entity.js";
export * from "./types.js";
export { Client, developmentTickets };

/** @import { ClientOptions, GameTypes } from "./types.js" */

const longestPastSeconds = 60;

/**
 * Gives a client once the server has welcomed it, or fails with the reason. Listeners that are added at once miss
 * no entity.
 * @template {GameTypes} [Game=GameTypes]
 * @param {ClientOptions} [options]
 * @returns {Promise<Client<Game>>}
 */
export async function connect(options = {}) {
  const {
    tickets = developmentTickets(),
    patienceSeconds = 60,
    extraDelaySeconds = 0,
    pastSeconds = 0,
    conditions = {},
    signal,
    WebSocket,
    ...others
  } = options;
  const [unknownKey] = Object.keys(others);
  if (unknownKey !== undefined) throw new TypeError(`connect has no option ${unknownKey}`);
  if (typeof tickets !== "function")
    throw new TypeError("tickets must be a function that gives a fresh ticket each time");
  if (!(patienceSeconds > 0)) throw new RangeError(`patienceSeconds is ${patienceSeconds}; it must be above 0`);
  requireWithin("extraDelaySeconds", extraDelaySeconds, longestPastSeconds);
  requireWithin("pastSeconds", pastSeconds, longestPastSeconds);
  const settings = {
    ...{ tickets, patienceSeconds, extraDelaySeconds, pastSeconds, conditions },
    WebSocket: WebSocket ?? (await defaultWebSocket()),
  };
  signal?.throwIfAborted();

  return new Promise((resolve, reject) => {
    /** @type {Client<Game>} */
    const client = new Client(settings, () => resolve(client));
    const close = () => client.close();
    signal?.addEventListener("abort", close);
    client.ended.then((reason) => {
      signal?.removeEventListener("abort", close);
      reject(signal?.aborted ? signal.reason : new Error(reason));
    });
  });
}
