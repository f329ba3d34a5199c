import { byId } from "../ui/dom.js";
import { bindKeys, explainKeys } from "../ui/keys.js";
import { clamp, mean } from "../ui/numbers.js";

/**
 * What the user can do to the map, in its pixels.
 * @typedef {object} Moves
 * @property {(right: number, down: number) => void} pan
 * @property {(factor: number, x?: number, y?: number) => void} zoom
 * @property {() => void} fit
 * @property {(x: number, y: number, radius: number) => void} pick
 * @property {(pointer: {x: number, y: number} | null) => void} hover
 */

const ZOOM_STEP = 1.5;
const KEY_PAN = 60;
/** A press that moves no farther is a click. */
const CLICK_SLACK = 5;
export const PICK_RADIUS = 12;

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Moves} moves
 */
export function bindGestures(canvas, moves) {
  bindPointers(canvas, moves);
  bindMapKeys(canvas, moves);
  canvas.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 32);
      // A pinch on a touchpad comes as small turns of the wheel with Ctrl.
      moves.zoom(
        Math.exp(clamp(-pixels * (event.ctrlKey ? 0.01 : 0.002), -0.7, 0.7)),
        event.offsetX,
        event.offsetY,
      );
    },
    { passive: false },
  );
  canvas.addEventListener("dblclick", (event) => moves.zoom(2, event.offsetX, event.offsetY));
  byId("zoom-in").addEventListener("click", () => moves.zoom(ZOOM_STEP));
  byId("zoom-out").addEventListener("click", () => moves.zoom(1 / ZOOM_STEP));
  byId("fit").addEventListener("click", moves.fit);
}

/**
 * One pointer drags, and two pinch.
 * @param {HTMLCanvasElement} canvas
 * @param {Moves} moves
 */
function bindPointers(canvas, moves) {
  /** @type {Map<number, {x: number, y: number}>} */
  const pressed = new Map();
  let travel = 0;

  function grip() {
    const points = [...pressed.values()];
    const [x, y] = [mean(points.map((point) => point.x)), mean(points.map((point) => point.y))];
    return { x, y, spread: mean(points.map((point) => Math.hypot(point.x - x, point.y - y))) };
  }

  canvas.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    canvas.setPointerCapture(event.pointerId);
    pressed.set(event.pointerId, { x: event.offsetX, y: event.offsetY });
    travel = pressed.size === 1 ? 0 : Infinity;
  });
  canvas.addEventListener("pointermove", (event) => {
    const point = { x: event.offsetX, y: event.offsetY };
    if (!pressed.has(event.pointerId)) return moves.hover(point);
    const before = grip();
    pressed.set(event.pointerId, point);
    const after = grip();
    travel += Math.hypot(after.x - before.x, after.y - before.y);
    if (travel <= CLICK_SLACK) return;
    moves.hover(null);
    if (before.spread > 0) moves.zoom(after.spread / before.spread, before.x, before.y);
    moves.pan(after.x - before.x, after.y - before.y);
  });
  canvas.addEventListener("pointerup", (event) => {
    if (!pressed.delete(event.pointerId) || travel > CLICK_SLACK) return;
    moves.pick(event.offsetX, event.offsetY, PICK_RADIUS * (event.pointerType === "touch" ? 2 : 1));
  });
  canvas.addEventListener("pointercancel", (event) => pressed.delete(event.pointerId));
  canvas.addEventListener("pointerleave", () => moves.hover(null));
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Moves} moves
 */
function bindMapKeys(canvas, moves) {
  bindKeys(["M"], "Go to the map", () => canvas.focus());
  explainKeys(["←", "↑", "↓", "→"], "Pan, on the map");
  explainKeys(["Enter"], "Select the entity nearest to the middle of the map");
  bindKeys(["+", "-"], "Zoom", (key) => moves.zoom(key === "+" ? ZOOM_STEP : 1 / ZOOM_STEP));
  bindKeys(["0"], "Fit the world", moves.fit);
  canvas.addEventListener("keydown", (event) => {
    const { clientWidth: width, clientHeight: height } = canvas;
    if (event.key === "Enter") moves.pick(width / 2, height / 2, Infinity);
    const way = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] }[event.key];
    if (!way || event.altKey) return;
    event.preventDefault();
    moves.pan(way[0] * KEY_PAN, way[1] * KEY_PAN);
  });
}
