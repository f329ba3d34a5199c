// Colours, and the few shapes that all else is drawn with.

/** @import { Point } from "./protocol.js" */

/** @typedef {CanvasRenderingContext2D} Pen */

export const fullTurn = 2 * Math.PI;
export const teams = [
  { name: "blue", colour: "#4aa8ff", light: "#c5e3ff", dark: "#17406b" },
  { name: "red", colour: "#ff5d6c", light: "#ffd0d4", dark: "#6e1f2a" },
];
export const colours = { ink: "#0a0d14", white: "#f4f7fb", gold: "#ffd666", ice: "#a8ecff", life: "#5fe39a", fire: "#ff9a3c" };

/** @type {(pen: Pen, centre: Point, radius: number, colour: string | CanvasGradient) => void} */
export function disc(pen, { x, y }, radius, colour) {
  pen.fillStyle = colour;
  pen.beginPath();
  pen.arc(x, y, radius, 0, fullTurn);
  pen.fill();
}

/** @type {(pen: Pen, centre: Point, radius: number, colour: string, width: number) => void} */
export function ring(pen, { x, y }, radius, colour, width) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, fullTurn);
  stroke(pen, colour, width);
}

/** @type {(pen: Pen, from: Point, to: Point, colour: string, width: number) => void} */
export function line(pen, from, to, colour, width) {
  pen.beginPath();
  pen.moveTo(from.x, from.y);
  pen.lineTo(to.x, to.y);
  stroke(pen, colour, width);
}

/** @type {(pen: Pen, centre: Point, half: Point, colour: string, border?: string) => void} */
export function box(pen, centre, half, colour, border) {
  pen.fillStyle = colour;
  pen.beginPath();
  pen.roundRect(centre.x - half.x, centre.y - half.y, 2 * half.x, 2 * half.y, 0.12);
  pen.fill();
  if (border) stroke(pen, border, 0.1);
}

/**
 * Four strokes along the diagonals, between two distances along each axis.
 * @type {(pen: Pen, centre: Point, inner: number, outer: number, colour: string, width: number) => void}
 */
export function saltire(pen, { x, y }, inner, outer, colour, width) {
  pen.beginPath();
  for (const across of [-1, 1]) {
    for (const down of [-1, 1]) {
      pen.moveTo(x + across * inner, y + down * inner);
      pen.lineTo(x + across * outer, y + down * outer);
    }
  }
  stroke(pen, colour, width);
}

/** @type {(pen: Pen, colour: string, width: number) => void} */
function stroke(pen, colour, width) {
  pen.strokeStyle = colour;
  pen.lineWidth = width;
  pen.stroke();
}

/** @type {(start: Point, way: Point, times: number) => Point} */
export const along = (start, way, times) => ({ x: start.x + way.x * times, y: start.y + way.y * times });

/** @type {(from: Point, to: Point) => Point} */
export const wayBetween = (from, to) => along(to, from, -1);
