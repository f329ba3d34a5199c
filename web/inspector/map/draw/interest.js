/** @import { ClientDetail, Shape } from '../../server/types.js' */
/** @import { Plane } from '../geometry.js' */
/** @import { Scene } from './scene.js' */
import { toNumber } from "../../server/api.js";
import { rounded } from "../../ui/format.js";
import { INK } from "../../ui/palette.js";
import { around } from "../geometry.js";
import { addCircle, dotRadius, strokeWithHalo } from "./entities.js";

const CONE_RAYS = 240;

/**
 * A client's shapes, its avatar, and the entities that it is being sent: the more often, the brighter.
 * @param {Scene} scene
 * @param {ClientDetail} detail
 */
export function drawInterest(scene, { client, origin, shapes, entities }) {
  const { context, camera } = scene;
  const { plane, dots } = scene.frame;
  // The map's answers are newer than the gateway's, and glide.
  const avatar = dots.placeOf(client.avatar) ?? (origin && plane.place(origin));
  for (const shape of shapes) {
    const isOnAvatar = JSON.stringify(shape.centre) === JSON.stringify(origin);
    const centre = (isOnAvatar && avatar) || plane.place(shape.centre);
    for (const shift of plane.shifts)
      drawShape(scene, shape, { u: centre.u + shift.u, v: centre.v + shift.v });
  }

  const radius = Math.max(dotRadius(scene), 1.2);
  const fastest = Math.max(...entities.map(({ hz }) => hz));
  context.fillStyle = INK.interest;
  for (const { id, position, hz } of entities) {
    const place = dots.placeOf(id) ?? (position && plane.place(position));
    if (!place) continue;
    context.globalAlpha = 0.4 + 0.6 * Math.sqrt(hz / fastest || 0);
    context.beginPath();
    addCircle(context, camera.x(place.u), camera.y(place.v), radius);
    context.fill();
  }

  if (!avatar) return;
  context.globalAlpha = 1;
  context.beginPath();
  addCircle(context, camera.x(avatar.u), camera.y(avatar.v), radius + 4);
  strokeWithHalo(context, INK.interest);
}

/**
 * @param {Scene} scene
 * @param {Shape} shape
 * @param {{u: number, v: number}} centre
 */
function drawShape(scene, shape, centre) {
  const { context, camera } = scene;
  context.fillStyle = context.strokeStyle = shape.is_negated ? INK.excluded : INK.interest;
  const top = trace(scene, shape, centre, 0);
  context.globalAlpha = 0.06;
  context.fill();
  context.globalAlpha = 0.9;
  context.stroke();
  context.textAlign = "center";
  context.fillText(
    shape.is_negated ? "excluded" : `${rounded(shape.hz)} Hz`,
    camera.x(top.u),
    camera.y(top.v) + 13,
  );
  if (shape.margin === 0) return;
  trace(scene, shape, centre, shape.margin);
  context.globalAlpha = 0.5;
  context.setLineDash([4, 5]);
  context.stroke();
  context.setLineDash([]);
}

/**
 * Makes the shape's outline the context's path.
 * @param {Scene} scene
 * @param {Shape} shape
 * @param {{u: number, v: number}} centre
 * @param {number} margin
 * @returns {{u: number, v: number}} Where a label fits.
 */
function trace({ context, camera, frame: { plane } }, shape, centre, margin) {
  const radius = shape.radius + margin;
  context.beginPath();
  if (shape.kind === "box") {
    const half = plane.place(shape.half_sides);
    context.rect(...camera.pixels(around(centre, half.u + margin, half.v + margin)));
    return { u: centre.u, v: centre.v + half.v };
  }
  if (shape.kind === "cylinder" && plane.up === "z") {
    context.rect(...camera.pixels(around(centre, radius, Infinity)));
    return centre;
  }
  if (shape.kind === "cone") {
    for (let ray = 0; ray < CONE_RAYS; ray++) {
      const angle = (2 * Math.PI * ray) / CONE_RAYS;
      const reach = radius * coneReach(shape, plane, angle);
      context.lineTo(
        camera.x(centre.u + reach * Math.cos(angle)),
        camera.y(centre.v + reach * Math.sin(angle)),
      );
    }
    context.closePath();
    const ahead = plane.place(shape.direction);
    return { u: centre.u + 0.8 * radius * ahead.u, v: centre.v + 0.8 * radius * ahead.v };
  }
  addCircle(context, camera.x(centre.u), camera.y(centre.v), radius * camera.scale);
  return { u: centre.u, v: centre.v + radius };
}

/**
 * How far a cone of radius 1 seems to reach in one direction of the plane. That is the cosine of the least tilt out
 * of the plane that brings this direction within the cone.
 * @param {Shape} cone
 * @param {Plane} plane
 * @param {number} angle
 */
function coneReach({ direction, half_angle: halfAngle }, plane, angle) {
  const { u, v } = plane.place(direction);
  const along = u * Math.cos(angle) + v * Math.sin(angle);
  const edge = Math.cos(Math.min(halfAngle, Math.PI));
  if (along >= edge) return 1;
  if (!plane.hasDepth) return 0;
  const out = Math.abs(toNumber(direction[plane.depth]));
  const tilt = Math.atan2(out, along) - Math.acos(edge / Math.hypot(along, out));
  return Math.max(Math.cos(tilt), 0) || 0;
}
