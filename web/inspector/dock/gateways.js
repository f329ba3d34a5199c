/** @import { Parameters } from '../server/api.js' */
/** @import { Client, Gateway } from '../server/types.js' */
/** @import { AppState } from '../app_state.js' */
import { get, getIfThere } from "../server/api.js";

/** The most that the API lists at once. */
const MOST_LISTED = 1000;

/** @typedef {{name: keyof Client, sign: number}} ClientOrder */

/**
 * @param {AppState['game']} game
 * @returns {Promise<{id: string, label: string}[]>}
 */
export async function listGateways(game) {
  return game.has_clients ? (await get("gateways")).gateways : [];
}

/**
 * One range of the clients of several gateways, in an order over all of them.
 * @param {string[]} ids
 * @param {{user: string, order: ClientOrder, offset: number, limit: number}} wanted
 * @returns {Promise<{gateways: (Gateway & {id: string})[], list: Client[]}>} Without gateways that have gone.
 */
export async function listClients(ids, { user, order, offset, limit }) {
  const skipped = ids.length === 1 ? offset : 0;
  const search = { user, sort: `${order.sign < 0 ? "-" : ""}${order.name}` };
  const answers = await Promise.all(ids.map((id) => listRange(id, search, skipped, offset + limit)));
  const gateways = answers.filter((answer) => answer !== null);
  const clients = gateways.flatMap(({ list }) => list);
  // For a moment, a user who has moved is on two gateways. The newer connection counts.
  const byUser = new Map(clients.sort((a, b) => b.seconds - a.seconds).map((each) => [each.user, each]));
  const list = [...byUser.values()].sort(
    (a, b) => order.sign * compare(a, b, order.name) || compare(a, b, "user"),
  );
  return { gateways, list: list.slice(offset - skipped, offset - skipped + limit) };
}

/**
 * @param {string} id
 * @param {Parameters} search
 * @param {number} offset
 * @param {number} end
 * @returns {Promise<Gateway & {id: string} | null>}
 */
async function listRange(id, search, offset, end) {
  const limit = Math.min(end - offset, MOST_LISTED);
  /** @type {Gateway | null} */
  const answer = await getIfThere(`gateways/${id}`, { ...search, offset, limit });
  if (!answer) return null;
  const hasMore = offset + limit < Math.min(end, answer.matches);
  const rest = hasMore ? await listRange(id, search, offset + limit, end) : null;
  return { ...answer, id, list: [...answer.list, ...(rest?.list ?? [])] };
}

/**
 * As a gateway compares them.
 * @param {Client} a
 * @param {Client} b
 * @param {keyof Client} name
 */
function compare(a, b, name) {
  const [first, second] = name === "user" ? [BigInt(a.user), BigInt(b.user)] : [a[name], b[name]];
  return Number(first > second) - Number(first < second);
}
