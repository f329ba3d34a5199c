// Draws what stands or moves on the map.

import { platformHalf } from "./map.js";
import { along, box, colours, disc, line, ring, saltire, teams } from "./pen.js";
import { ObstacleKind, Phase, stretched } from "./protocol.js";

/** @import { Dash } from "./movement.js" */
/** @import { Pen } from "./pen.js" */
/** @import { Point, Status } from "./protocol.js" */

/**
 * @typedef {object} Body
 * @property {Point} centre
 * @property {number} radians
 * @property {number} team
 * @property {number} health A share
 * @property {number} tick The one that is shown of it
 * @property {Status} status
 * @property {Dash} dash
 * @property {boolean} isPlayer
 * @property {boolean} isOwn The user or a follower
 */

export const bodyRadius = 0.5;
const shadow = "#00000055";
const shadowOffset = { x: 0.1, y: 0.15 };

/** @type {(pen: Pen, centre: Point) => void} */
export function drawPlatform(pen, centre) {
  const half = { x: platformHalf, y: platformHalf };
  box(pen, along(centre, shadowOffset, 2), half, shadow);
  box(pen, centre, half, "#2f3a4c", "#c9a33f");
  for (let plank = -2; plank <= 2; ++plank) {
    const x = centre.x + plank;
    line(pen, { x, y: centre.y - 2.7 }, { x, y: centre.y + 2.7 }, "#252e3d", 0.08);
  }
  disc(pen, centre, 0.4, "#8794ad");
  disc(pen, centre, 0.18, colours.gold);
}

/** @type {(pen: Pen, centre: Point, obstacle: {half: Point, kind: number, is_solid: boolean}) => void} */
export function drawObstacle(pen, centre, { half, kind, is_solid }) {
  if (is_solid) box(pen, along(centre, shadowOffset, 1), half, shadow);
  if (kind === ObstacleKind.door) {
    const leaf = half.x > half.y ? { x: half.x, y: 0 } : { x: 0, y: half.y };
    box(pen, centre, half, is_solid ? "#b08a2e" : "#5fe39a1c", is_solid ? colours.gold : undefined);
    for (const end of [-0.9, 0.9]) box(pen, along(centre, leaf, end), { x: 0.25, y: 0.32 }, "#8794ad");
    return;
  }
  const [fill, edge] = kind === ObstacleKind.crate ? ["#7a5632", "#b98a54"] : ["#45636b", "#8fc1c9"];
  box(pen, centre, half, fill, edge);
  saltire(pen, centre, 0, half.x - 0.1, edge, 0.1);
}

/** @type {(pen: Pen, centre: Point, step: Point, team: number) => void} */
export function drawRocket(pen, centre, step, team) {
  line(pen, centre, along(centre, step, -7), "#ff9a3c33", 0.36);
  line(pen, centre, along(centre, step, -3.5), colours.fire, 0.18);
  line(pen, centre, along(centre, step, -1.2), teams[team].light, 0.3);
}

/** @type {(pen: Pen, body: Body) => void} */
export function drawCorpse(pen, { centre, team }) {
  disc(pen, centre, bodyRadius, teams[team].dark);
  saltire(pen, centre, 0, 0.22, colours.ink, 0.12);
}

/** @type {(pen: Pen, body: Body) => void} */
export function drawBody(pen, body) {
  const { centre, radians, dash } = body;
  const { colour, light, dark } = teams[body.team];
  const facing = { x: Math.cos(radians), y: Math.sin(radians) };
  if (dash.ability.phase === Phase.active)
    line(pen, centre, along(centre, stretched(dash, 1.6), -1), `${colour}44`, 2 * bodyRadius);
  disc(pen, along(centre, shadowOffset, 1), bodyRadius, shadow);
  line(pen, centre, along(centre, facing, 0.85), light, 0.18);
  disc(pen, centre, bodyRadius, colour);
  disc(pen, along(centre, facing, 0.08), 0.24, body.isPlayer ? colours.white : dark);
  if (body.isPlayer) ring(pen, centre, bodyRadius, colours.white, 0.09);
  if (body.tick < body.status.frozen_until) box(pen, centre, { x: 0.62, y: 0.62 }, "#a8ecff88", colours.ice);
  drawTags(pen, body);
}

/** @type {(pen: Pen, body: Body) => void} */
function drawTags(pen, { centre: { x, y }, health, isOwn, isPlayer }) {
  if (isOwn && !isPlayer) {
    for (const side of [-0.17, 0.17]) line(pen, { x: x + side, y: y - 1.25 }, { x, y: y - 1.07 }, colours.gold, 0.1);
  }
  if (health >= 1) return;
  const start = { x: x - 0.5, y: y - 0.82 };
  line(pen, start, { ...start, x: x + 0.5 }, colours.ink, 0.2);
  line(pen, start, { ...start, x: start.x + health }, health > 0.35 ? colours.life : colours.fire, 0.11);
}
