/** @import { Place } from '../geometry.js' */
/** @import { Scene } from './scene.js' */
import { clamp } from "../../ui/numbers.js";
import { INK } from "../../ui/palette.js";
import { groupByColour } from "../colouring.js";

/** With more entities than this, squares without tails look the same and draw far faster. */
const MOST_ROUND = 4000;
const TAIL_TICKS = 3;
const MOST_TAIL_RADII = 5;

/**
 * Dots shrink as they crowd.
 * @param {Scene} scene
 */
export function dotRadius({ camera, frame }) {
  const [, , width, height] = camera.pixels(frame.plane.bounds ?? camera.view());
  return clamp(0.11 * Math.sqrt((width * height) / Math.max(frame.count, 1)), 0.8, 3.5);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {number} x
 * @param {number} y
 * @param {number} radius
 */
export function addCircle(context, x, y, radius) {
  context.moveTo(x + radius, y);
  context.arc(x, y, radius, 0, 2 * Math.PI);
}

/** @param {Scene} scene */
export function drawDensity({ context, camera, frame: { density } }) {
  if (!density) return;
  const { left, right, bottom, top } = density.grid;
  context.drawImage(
    density.picture,
    camera.x(left),
    camera.y(top),
    (right - left) * camera.scale,
    (top - bottom) * camera.scale,
  );
}

/** @param {Scene} scene */
export function drawDots(scene) {
  const { context, camera, colouring } = scene;
  const { u, v } = scene.frame.dots;
  const radius = dotRadius(scene);
  // Where they overlap, a crowd then still shows how thick it is.
  if (u.length > MOST_ROUND) context.globalAlpha *= 0.8;
  for (const [colour, indices] of groupByColour(u.length, (index) => colouring.dot(index))) {
    context.fillStyle = context.strokeStyle = colour;
    if (u.length > MOST_ROUND) {
      for (const index of indices)
        context.fillRect(camera.x(u[index]) - radius, camera.y(v[index]) - radius, 2 * radius, 2 * radius);
      continue;
    }
    drawTails(scene, indices, radius);
    for (const index of indices) {
      context.beginPath();
      addCircle(context, camera.x(u[index]), camera.y(v[index]), radius);
      context.fill();
    }
  }
}

/**
 * @param {Scene} scene
 * @param {number[]} indices
 * @param {number} radius
 */
function drawTails({ context, camera, frame }, indices, radius) {
  const { u, v, speedU, speedV } = frame.dots;
  context.save();
  context.globalAlpha *= 0.4;
  context.beginPath();
  for (const index of indices) {
    const speed = Math.hypot(speedU[index], speedV[index]);
    const ticks = Math.min(TAIL_TICKS, (MOST_TAIL_RADII * radius) / (speed * camera.scale));
    if (speed * ticks * camera.scale <= radius) continue;
    context.moveTo(camera.x(u[index]), camera.y(v[index]));
    context.lineTo(camera.x(u[index] - ticks * speedU[index]), camera.y(v[index] - ticks * speedV[index]));
  }
  context.stroke();
  context.restore();
}

/**
 * A ring around an entity, in the colour of the worker that holds the copy.
 * @param {Scene} scene
 */
export function drawGhosts(scene) {
  const { context, camera, colouring } = scene;
  const { dots } = scene.frame;
  const radius = dotRadius(scene) * 1.4 + 1.2;
  context.globalAlpha = dots.ghosts.length > MOST_ROUND ? 0.35 : 0.75;
  for (const { u, v, cell, index } of dots.ghosts) {
    context.strokeStyle = colouring.workerOf(cell);
    context.beginPath();
    addCircle(context, camera.x(dots.u[index] ?? u), camera.y(dots.v[index] ?? v), radius);
    context.stroke();
  }
}

/**
 * @param {Scene} scene
 * @param {Place} place
 */
export function drawSelection({ context, camera }, { u, v }) {
  context.translate(camera.x(u), camera.y(v));
  context.beginPath();
  addCircle(context, 0, 0, 9);
  for (const [x, y] of [
    [1, 0],
    [0, 1],
    [-1, 0],
    [0, -1],
  ]) {
    context.moveTo(9 * x, 9 * y);
    context.lineTo(15 * x, 15 * y);
  }
  strokeWithHalo(context, INK.bright);
}

/**
 * Strokes the path so that it shows on any ground.
 * @param {CanvasRenderingContext2D} context
 * @param {string} colour
 */
export function strokeWithHalo(context, colour) {
  context.lineCap = context.lineJoin = "round";
  context.lineWidth = 4;
  context.strokeStyle = INK.ground;
  context.stroke();
  context.lineWidth = 1.5;
  context.strokeStyle = colour;
  context.stroke();
}
