/** @import { Scene } from './scene.js' */
import { roundUp } from "../../ui/numbers.js";
import { INK } from "../../ui/palette.js";

const LEAST_GRID_PIXELS = 60;

/**
 * The distance between the grid's crosses, which the scale shows too.
 * @param {number} scale
 */
export function gridStep(scale) {
  return roundUp(LEAST_GRID_PIXELS / scale);
}

/**
 * The world's area, and a grid of crosses that cannot be taken for borders or entities.
 * @param {Scene} scene
 */
export function drawGround({ context, camera, frame: { plane } }) {
  const [x, y, width, height] = camera.pixels(plane.bounds ?? camera.view(2));
  context.fillStyle = INK.ground;
  context.fillRect(x, y, width, height);
  context.strokeStyle = INK.edge;
  context.strokeRect(x - 0.5, y - 0.5, width + 1, height + 1);

  context.beginPath();
  context.rect(x, y, width, height);
  context.clip();
  const step = gridStep(camera.scale);
  const corner = camera.placeAt(x, y);
  const firstX = camera.x(Math.ceil(corner.u / step) * step);
  const firstY = camera.y(Math.floor(corner.v / step) * step);
  context.fillStyle = INK.grid;
  for (let across = firstX; across < x + width; across += step * camera.scale) {
    for (let down = firstY; down < y + height; down += step * camera.scale) {
      context.fillRect(Math.round(across) - 3, Math.round(down), 7, 1);
      context.fillRect(Math.round(across), Math.round(down) - 3, 1, 7);
    }
  }
}
