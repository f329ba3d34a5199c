// The panels around the picture.

import { dashTiming } from "./movement.js";
import { teams } from "./pen.js";
import { orders, Phase } from "./protocol.js";
import { timings } from "./weapons.js";

/** @import { Client, Entity } from "/shardless/client.js" */
/** @import { Prediction } from "/shardless/shooter.js" */
/** @import { Ability } from "./protocol.js" */

/** @param {string} id */
export const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {(id: string, value: string | number) => void} */
export function showText(id, value) {
  if (element(id).textContent !== String(value)) element(id).textContent = String(value);
}

/** @type {(id: string, share: number) => void} */
function showShare(id, share) {
  element(id).style.setProperty("--share", share.toFixed(2));
  element(id).classList.toggle("full", share >= 1);
}

/** @type {(ability: Ability, timing: {recovering: number}, tick: number) => number} */
function readiness({ phase, until }, { recovering }, tick) {
  if (phase === Phase.recovering) return 1 - (Number(until) - tick) / recovering;
  return phase === Phase.ready ? 1 : 0;
}

/** @param {Client} client */
export const boardOf = (client) => [...client.entities.values()].find((entity) => entity.has("Layout"));

/** @type {(avatar: Entity, prediction: Prediction<any>) => void} */
function showBody(avatar, { state, tick }) {
  const [points, badge, status] = ["HitPoints", "Badge", "Status"].map((name) => avatar.get(name));
  document.body.dataset.team = teams[avatar.get("Team").id].name;
  showShare("health", points.value / points.max);
  showText("points", status.is_dead ? "dead" : tick < status.frozen_until ? `${points.value}, frozen` : points.value);
  showText("followers", badge.followers);
  showText("order", orders[badge.order] ?? "roam");
  if (!state) return;
  showShare("dash", readiness(state.Dash.ability, dashTiming, tick));
  for (const [name, timing] of Object.entries(timings)) showShare(name, readiness(state.Arms[name], timing, tick));
}

/** @type {(client: Client, prediction: Prediction<any>) => void} */
export function showHud(client, prediction) {
  const kills = boardOf(client)?.get("Scores").kills ?? [0, 0];
  teams.forEach(({ name }, team) => showText(`kills-${name}`, kills[team]));
  if (client.avatar) showBody(client.avatar, prediction);
  const { corrections, tickHz } = prediction.statistics;
  showText("ping", `${client.statistics.roundTripMs.toFixed(0)} ms`);
  showText("guessed", client.avatar?.get("InputTiming")?.guessed ?? 0);
  showText("corrections", corrections);
  showText("rate", `${tickHz.toFixed(1)} Hz`);
  showText("hits", prediction.predictsHits ? "predicted" : "confirmed");
}

/**
 * Covers the picture, or with no title uncovers it.
 * @param {string} [title]
 * @param {string} [reason]
 * @param {{isFinal?: boolean}} [options]
 */
export function showNotice(title = "", reason = "", { isFinal = false } = {}) {
  element("notice").hidden = title === "";
  element("rejoin").hidden = !isFinal;
  showText("notice-title", title);
  showText("notice-reason", reason);
}
