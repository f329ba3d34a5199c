/** @import { PlacedCell } from '../frame.js' */
/** @import { Scene } from './scene.js' */
import { entityCount, milliseconds } from "../../ui/format.js";
import { INK } from "../../ui/palette.js";
import { MARK_MS } from "../changes.js";

const LEAST_LABELLED_PIXELS = 180;

/**
 * Of the cells that lie behind each other in a projection, the busiest stands for all.
 * @param {Scene} scene
 */
function foremost({ frame }) {
  if (!frame.plane.hasDepth) return frame.cells;
  const byLoad = [...frame.cells].sort((a, b) => a.ms - b.ms);
  return [...new Map(byLoad.map((cell) => [Object.values(cell.area).join(), cell])).values()];
}

/** @param {Scene} scene */
export function drawCellTints(scene) {
  const { context, camera, colouring } = scene;
  for (const cell of foremost(scene)) {
    context.globalAlpha = colouring.isByLoad ? 0.08 + 0.3 * colouring.load(cell) : 0.065;
    context.fillStyle = colouring.cell(cell);
    context.fillRect(...camera.pixels(cell.area));
  }
}

/** @param {Scene} scene */
export function drawCellBorders(scene) {
  const { context, camera, colouring, frame } = scene;
  for (const cell of foremost(scene)) {
    const [x, y, width, height] = camera.pixels(cell.area);
    // Small cells would hide what is in them.
    context.globalAlpha = Math.min(frame.density ? 0.55 : 0.4, Math.min(width, height) / 40);
    context.strokeStyle = colouring.cell(cell);
    context.strokeRect(x + 0.5, y + 0.5, width - 1, height - 1);
  }
}

/** @param {Scene} scene */
export function drawCellLabels({ context, camera, colouring, frame }) {
  if (frame.plane.hasDepth) return;
  for (const cell of frame.cells) {
    if ((cell.area.right - cell.area.left) * camera.scale < LEAST_LABELLED_PIXELS) continue;
    const [left, top] = [Math.round(camera.x(cell.area.left)), Math.round(camera.y(cell.area.top))];
    const text = `${entityCount(cell.entities)} · ${milliseconds(cell.ms)}`;
    context.globalAlpha = 0.8;
    context.fillStyle = INK.ground;
    context.fillRect(left + 1, top + 1, context.measureText(text).width + 10, 16);
    context.globalAlpha = 1;
    context.fillStyle = colouring.isByLoad ? INK.handover : colouring.cell(cell);
    context.fillText(text, left + 6, top + 13);
  }
}

/**
 * A split lights up its new borders, a merge dashes those that went, and a move frames the cell.
 * @param {Scene} scene
 */
export function drawMarks({ context, camera, frame: { changes } }) {
  const outline = (/** @type {PlacedCell} */ { area }) => {
    const [x, y, width, height] = camera.pixels(area);
    context.strokeRect(x + 0.5, y + 0.5, width, height);
  };
  for (const { kind, whole: cell, parts, time } of changes.marks) {
    const strength = 1 - (changes.time - time) / MARK_MS;
    context.fillStyle = context.strokeStyle = INK[kind];
    context.globalAlpha = kind === "move" ? 0 : 0.08 * strength ** 2;
    context.fillRect(...camera.pixels(cell.area));
    context.globalAlpha = strength ** 2;
    context.setLineDash(kind === "merge" ? [2, 4] : []);
    parts.forEach(outline);
    context.setLineDash([]);
    outline(cell);
  }
}
