// The cards over the plaza. What players have typed only ever becomes text nodes.

import { colourOf, nameOf, walkClip } from "./figures.js";

/** @import { Client, Entity, Position } from "/shardless/client.js" */

const maxLines = 100;
const maxListed = 6;

const find = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * @param {string} id
 * @param {string} name
 * @param {string} text
 */
function row(id, name, text) {
  const [item, label, rest] = ["li", "b", "span"].map((tag) => document.createElement(tag));
  label.textContent = name;
  label.style.color = colourOf(id);
  rest.textContent = text;
  item.append(label, rest);
  return item;
}

/**
 * @param {string} text
 * @param {number} [roundTripMs] While connected
 */
export function showStatus(text, roundTripMs) {
  find("status").textContent = roundTripMs === undefined ? text : `${text} · ${Math.round(roundTripMs)} ms`;
  find("status").classList.toggle("connected", roundTripMs !== undefined);
}

/**
 * Lists the nearest, the player's own first.
 * @param {Client} client
 */
export function showPlayers({ avatar, entities }) {
  const own = avatar?.get("Position") ?? { x: 0, y: 0 };
  const players = [...entities.values()].map((player) => {
    const { x, y } = /** @type {Position} */ (player.get("Position"));
    return { player, x, y, distance: player === avatar ? -1 : Math.hypot(x - own.x, y - own.y) };
  });
  const rows = players
    .sort((a, b) => a.distance - b.distance)
    .slice(0, maxListed)
    .map(({ player, x, y }) => {
      const verb = player.get("Animation").clip === walkClip ? "walks" : "stands";
      return row(
        player.id,
        nameOf(player.id, player) + (player === avatar ? " (you)" : ""),
        `${verb} at ${Math.round(x)}, ${Math.round(y)}`,
      );
    });
  find("players").replaceChildren(...rows, players.length > maxListed ? `and ${players.length - maxListed} more` : "");
}

/**
 * @param {string} id
 * @param {Entity | undefined} speaker
 * @param {string} text
 */
export function addLine(id, speaker, text) {
  const lines = find("lines");
  lines.append(row(id, nameOf(id, speaker), text));
  if (lines.children.length > maxLines) lines.firstElementChild?.remove();
  lines.scrollTop = lines.scrollHeight;
}

/** @param {(text: string) => void} say */
export function whenTyped(say) {
  const input = /** @type {HTMLInputElement} */ (find("say"));
  addEventListener("keydown", (event) => {
    if (event.key === "Escape") input.blur();
    if (event.key !== "Enter" || event.target !== document.body) return;
    event.preventDefault();
    input.focus();
  });
  find("chat").addEventListener("submit", (event) => {
    event.preventDefault();
    if (input.value.trim()) say(input.value);
    input.value = "";
    input.blur();
  });
}
