/** @import { Session } from '../session.js' */
import { get } from "../server/api.js";

/**
 * @param {Session['game']} game
 * @returns {Promise<{id: string, label: string}[]>}
 */
export async function listGateways(game) {
  return game.has_clients ? (await get("gateways")).gateways : [];
}
