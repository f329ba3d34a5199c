/** @import { TicketSource } from "./types.js" */

function randomUser() {
  const part = () => BigInt(Math.floor(Math.random() * 2 ** 26));
  return (part() << 26n) + part() + 1n;
}

/**
 * Tickets from a server that listens on loopback and has no key.
 * @param {object} [server]
 * @param {string} [server.url] By default the one that served the page, or in Node http://127.0.0.1:8080
 * @param {string | number | bigint} [server.user] By default a random one, which lasts for all connections
 * @returns {TicketSource}
 */
export function developmentTickets({
  url = globalThis.location?.origin ?? "http://127.0.0.1:8080",
  user = randomUser(),
} = {}) {
  const [, secure, host] = /^(?:http|ws)(s?):\/\/([^/?#]+)/.exec(url) ?? [];
  if (!host) throw new TypeError(`a server's URL must start with http://, https://, ws:// or wss://, but is ${url}`);
  if (typeof user === "number" && user > Number.MAX_SAFE_INTEGER) {
    throw new TypeError(`the user ${user} has lost digits as a number; give it as a string or a bigint`);
  }
  return async ({ signal }) => {
    const answer = await fetch(`http${secure}://${host}/token?user=${encodeURIComponent(String(user))}`, {
      signal,
    }).catch((cause) => {
      throw new Error(`cannot reach ${host}`, { cause });
    });
    if (!answer.ok) throw new Error(`${host} gives no development token: ${(await answer.text()).slice(0, 200)}`);
    return { token: await answer.arrayBuffer(), url: `ws${secure}://${host}/play` };
  };
}
