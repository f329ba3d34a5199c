/** @import { Camera } from './camera.js' */
/** @import { Frame } from './frame.js' */
import { byId, element, find, setText } from "../ui/dom.js";
import { compact, counted, entityCount, milliseconds, whole } from "../ui/format.js";
import { clamp } from "../ui/numbers.js";
import { gridStep } from "./draw/ground.js";
import { holds } from "./geometry.js";
import { PICK_RADIUS } from "./gestures.js";

const TIP_GAP = 16;

/**
 * @param {Camera} camera
 * @param {Frame} frame
 */
export function showScale(camera, { plane }) {
  const step = gridStep(camera.scale);
  setText(byId("axes"), plane.hasDepth ? `${plane.across} across, ${plane.up} up` : "");
  setText(find("#scale span", HTMLElement), compact(step));
  find("#scale i", HTMLElement).style.width = `${step * camera.scale}px`;
}

/**
 * @param {Camera} camera
 * @param {Frame} frame
 */
export function showCount(camera, frame) {
  setText(byId("in-view"), `${whole(frame.countIn(camera.view()))} in view`);
}

/**
 * Describes the entity and the cell under the pointer.
 * @param {Camera} camera
 * @param {Frame} frame
 * @param {{x: number, y: number} | null} pointer
 */
export function showTip(camera, { dots, cells, plane }, pointer) {
  const tip = byId("tip");
  tip.hidden = !pointer;
  if (!pointer) return;
  const place = camera.placeAt(pointer.x, pointer.y);
  const id = dots.nearest(place, PICK_RADIUS / camera.scale);
  const [cell, ...behind] = cells
    .filter(({ area }) => holds(area, place.u, place.v))
    .sort((a, b) => b.ms - a.ms);
  byId("canvas").classList.toggle("on-entity", id !== null);
  tip.hidden = !id && !cell;

  /** @type {(className: string, text: string) => HTMLElement} */
  const line = (className, text) => element("p", { className }, text);
  const decimals = clamp(Math.ceil(Math.log10(camera.scale)), 0, 6);
  tip.replaceChildren();
  if (id) tip.append(line("id", id), line("muted", dots.componentsOf(id).join(", ")));
  if (cell) {
    tip.append(
      line(
        "title",
        `Cell on worker ${cell.worker}${behind.length > 0 ? `, the busiest of ${behind.length + 1}` : ""}`,
      ),
      line(
        "muted",
        `${entityCount(cell.entities)} · ${counted(cell.ghosts, "ghost")} · ${milliseconds(cell.ms)}`,
      ),
      line("muted", `Depth ${cell.depth} · ${counted(cell.age, "tick")} old`),
    );
  }
  tip.append(
    line("muted", `${plane.across} ${place.u.toFixed(decimals)} · ${plane.up} ${place.v.toFixed(decimals)}`),
  );

  /** @type {(at: number, size: number, room: number) => string} */
  const beside = (at, size, room) =>
    `${Math.max(at + TIP_GAP + size > room ? at - TIP_GAP - size : at + TIP_GAP, 0)}px`;
  tip.style.translate = `${beside(pointer.x, tip.offsetWidth, camera.width)} ${beside(pointer.y, tip.offsetHeight, camera.height)}`;
}
