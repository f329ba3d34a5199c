/** @import { Plane, Rectangle } from '../geometry.js' */
/** @import { Scene } from './scene.js' */
import { INK } from "../../ui/palette.js";
import { FLOW_MS } from "../changes.js";
import { middle } from "../geometry.js";
import { strokeWithHalo } from "./entities.js";

/** Between smaller cells, arrows would hide the map. */
const LEAST_CELL_PIXELS = 36;
/** Beyond this many arrows, those of the smallest cells are left out, a whole size at a time. */
const MOST_ARROWS = 100;

/**
 * An arrow across each border that entities have crossed, longer for more of them.
 * @param {Scene} scene
 */
export function drawHandovers({ context, camera, frame: { changes, plane } }) {
  const view = camera.view();
  const arrows = [...changes.flows.values()].flatMap(({ from, to, count, time }) => {
    const side = Math.min(from.area.right - from.area.left, to.area.right - to.area.left) * camera.scale;
    const crossing = side < LEAST_CELL_PIXELS ? null : crossingOf(from.area, to.area, plane, view);
    return crossing ? [{ crossing, side, count, time }] : [];
  });
  arrows.sort((a, b) => b.side - a.side);
  // Sizes differ by a factor of two, and those of one size by rounding.
  const leastSide = 1.5 * (arrows[MOST_ARROWS]?.side ?? 0);
  for (const { crossing, side, count, time } of arrows.filter((arrow) => arrow.side > leastSide)) {
    const reach = Math.min(3.5 + 1.2 * Math.log2(count), side / 6, 14);
    context.save();
    context.translate(camera.x(crossing.u), camera.y(crossing.v));
    context.rotate(-crossing.angle);
    // Traffic keeps to the right, which leaves room for the other way.
    context.translate(0, 5);
    context.beginPath();
    context.moveTo(-reach, 0);
    context.lineTo(reach, 0);
    context.moveTo(reach - 3, -2.5);
    context.lineTo(reach, 0);
    context.lineTo(reach - 3, 2.5);
    context.globalAlpha = 0.8 * (1 - (changes.time - time) / FLOW_MS);
    strokeWithHalo(context, INK.handover);
    context.restore();
  }
}

/**
 * The middle of the border in view by which one cell is left for another, and the direction out.
 * @param {Rectangle} from
 * @param {Rectangle} to
 * @param {Plane} plane
 * @param {Rectangle} view
 */
function crossingOf(from, to, plane, view) {
  const slack = 1e-6 * Math.min(from.right - from.left, to.right - to.left);
  for (const { u, v } of plane.shifts) {
    const border = {
      left: Math.max(from.left, to.left + u, view.left),
      right: Math.min(from.right, to.right + u, view.right),
      bottom: Math.max(from.bottom, to.bottom + v, view.bottom),
      top: Math.min(from.top, to.top + v, view.top),
    };
    const [width, height] = [border.right - border.left, border.top - border.bottom];
    // Cells that meet only at a corner, or lie behind each other, have no border to show.
    if (Math.min(width, height) < -slack || width > slack === height > slack) continue;
    const place = middle(border);
    if (width > slack) return { ...place, angle: (place.v > from.top - slack ? 0.5 : -0.5) * Math.PI };
    return { ...place, angle: place.u > from.right - slack ? 0 : Math.PI };
  }
  return null;
}
