import { clamp } from "./numbers.js";

/** Colours for canvases. The page's own are in style/base.css. */
export const INK = {
  ground: "#0b0f16",
  grid: "#ffffff17",
  edge: "#39455a",
  label: "#8b98ad",
  bright: "#f2f6fc",
  limit: "#f0b45c",
  split: "#ffe27a",
  merge: "#ff8fc7",
  move: "#7ee7f5",
  handover: "#dfe7f3",
  interest: "#b9f26d",
  excluded: "#ff7b7b",
};

const SERIES = ["#62b0ff", "#f6ad65", "#5fd3a5", "#c79bff", "#ff8597", "#e2d56b", "#5fd6e6", "#a6b3c9"];
const KINDS = ["#cfe3ff", "#ff8a7a", "#6fe0b0", "#ffd166", "#c79bff", "#5fd6e6", "#ff9fd6", "#b5d96a"];

/**
 * @param {string[]} chosen
 * @param {number} index
 */
function distinct(chosen, index) {
  // Steps of the golden angle keep any number of hues apart.
  return chosen[index] ?? `hsl(${Math.round(index * 137.5) % 360} 70% 70%)`;
}

/** @param {number} index Of a worker, a system or any other line of a plot. */
export function seriesColour(index) {
  return distinct(SERIES, index);
}

/** @param {number} index */
export function kindColour(index) {
  return distinct(KINDS, index);
}

/** A smooth scale of 256 colours through evenly spaced stops. */
export class Ramp {
  /** @param {string[]} stops */
  constructor(stops) {
    this.css = `linear-gradient(to right, ${stops.join(", ")})`;
    const context = /** @type {OffscreenCanvasRenderingContext2D} */ (
      new OffscreenCanvas(256, 1).getContext("2d")
    );
    const gradient = context.createLinearGradient(0, 0, 256, 0);
    stops.forEach((stop, index) => gradient.addColorStop(index / (stops.length - 1), stop));
    context.fillStyle = gradient;
    context.fillRect(0, 0, 256, 1);
    this.channels = context.getImageData(0, 0, 256, 1).data;
    /** As `ImageData` holds them. */
    this.pixels = new Uint32Array(this.channels.buffer);
  }

  /** @param {number} fraction */
  colour(fraction) {
    const first = 4 * Math.round(255 * clamp(fraction, 0, 1));
    return `rgb(${this.channels.subarray(first, first + 3).join(" ")})`;
  }
}

export const DENSITY_RAMP = new Ramp([
  "#141b38",
  "#213a78",
  "#2563a8",
  "#2492bd",
  "#3fc0bb",
  "#a5e5b0",
  "#fffbd9",
]);
export const LOAD_RAMP = new Ramp(["#4a5d8c", "#7a5fd6", "#cf55c0", "#ff5468"]);
