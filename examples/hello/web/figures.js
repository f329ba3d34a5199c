// How players look. Lengths are in metres, and a figure faces along x.

/** @import { Entity } from "/shardless/client.js" */

export const walkClip = 1;

/** @type {(id: string, lightness?: number) => string} */
export const colourOf = (id, lightness = 68) => `hsl(${parseInt(id.slice(0, 4), 16) % 360} 70% ${lightness}%)`;

/** @type {(id: string, player: Entity | undefined) => string} */
export const nameOf = (id, player) => `${player?.get("Model").name ?? "player"} ${id.slice(0, 4)}`;

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Entity} player
 */
export function drawFigure(pen, player) {
  /** @type {(colour: string, x: number, y: number, length: number, width?: number) => void} */
  const oval = (colour, x, y, length, width = length) => {
    pen.fillStyle = colour;
    pen.beginPath();
    pen.ellipse(x, y, length, width, 0, 0, 2 * Math.PI);
    pen.fill();
  };
  const stride = player.smooth("Animation").clip === walkClip ? Math.sin(player.smoothTick / 2.2) : 0;
  const swing = 0.3 * stride;

  oval("#00000040", 0.12, -0.16, 1.15);
  pen.rotate(player.smooth("Rotation").radians);
  for (const side of [-1, 1]) oval("#a87c54", 0.25 + 0.6 * stride * side, 0.36 * side, 0.42, 0.22);
  oval(colourOf(player.id, 58), 0, 0, 0.55, 0.98);
  if (player.get("Model").name === "knight") {
    oval("#eef3f8", 1.15 + swing, -0.9, 0.85, 0.1);
    oval("#e0b54e", 0.55 + swing, -0.9, 0.08, 0.3);
    oval("#c3ccd8", 0.45 - swing, 0.85, 0.2, 0.52);
    oval("#d5dde7", 0.05, 0, 0.52);
    oval("#27303d", 0.38, 0, 0.09, 0.3);
    oval(colourOf(player.id, 45), -0.25, 0, 0.45, 0.14);
  } else {
    oval("#b98a5a", 0.6 + swing, -0.95, 1.1, 0.08);
    oval("#a5f0ff40", 1.7 + swing, -0.95, 0.42);
    oval("#c8f6ff", 1.7 + swing, -0.95, 0.21);
    oval(colourOf(player.id, 36), 0.05, 0, 0.76);
    oval("#e0b54e", 0, 0, 0.48);
    oval(colourOf(player.id, 50), -0.06, 0, 0.42);
    oval(colourOf(player.id, 72), -0.36, 0, 0.34, 0.16);
  }
  oval("#f0c9a4", 0.35 + swing, -0.92, 0.18);
}
