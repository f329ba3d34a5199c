/** @import { Rectangle } from './geometry.js' */
import { DENSITY_RAMP } from "../ui/palette.js";
import { holds } from "./geometry.js";

/** @typedef {Rectangle & {columns: number, rows: number}} Grid */

/** The scale reaches at least this many times the usual count, or an even world would be glaring all over. */
const LEAST_CONTRAST = 10;
/** The ramp's first steps would hide a lone entity. */
const FIRST_STEP = 24;
/** How far the scale moves towards a new peak with each answer, so that the colours do not flicker. */
const PEAK_EASING = 0.2;

/** Counts of entities in bins, as a picture on a logarithmic scale. */
export class Density {
  #counts;

  /**
   * @param {string} base64
   * @param {Grid} grid
   * @param {Density | null} previous
   */
  constructor(base64, grid, previous) {
    this.grid = grid;
    /** @type {number} */
    this.binWidth = (grid.right - grid.left) / grid.columns;
    this.binHeight = (grid.top - grid.bottom) / grid.rows;
    this.#counts = decode(base64);
    const filled = this.#counts.filter((count) => count > 0);
    const usual = filled.reduce((total, count) => total + count, 0) / filled.length || 1;
    const peak = filled.reduce((most, count) => Math.max(most, count), LEAST_CONTRAST * usual);
    const isAlike =
      previous && Math.abs(Math.log2((peak / previous.peak) * (this.binWidth / previous.binWidth))) < 1;
    /** The count that has the brightest colour. @type {number} */
    this.peak = isAlike ? previous.peak + PEAK_EASING * (peak - previous.peak) : peak;
    this.picture = this.#paint(usual);
  }

  /** @param {Rectangle} view */
  countOutside(view) {
    const { left, bottom, columns } = this.grid;
    return this.#counts.reduce((total, count, bin) => {
      const u = left + ((bin % columns) + 0.5) * this.binWidth;
      const v = bottom + (Math.floor(bin / columns) + 0.5) * this.binHeight;
      return holds(view, u, v) ? total : total + count;
    }, 0);
  }

  /** @param {number} usual The mean count of the bins that have any. Below it the scale is nearly linear. */
  #paint(usual) {
    const { columns, rows } = this.grid;
    const image = new ImageData(columns, rows);
    const pixels = new Uint32Array(image.data.buffer);
    const steps = (255 - FIRST_STEP) / Math.log1p(this.peak / usual);
    for (let row = 0; row < rows; row++) {
      for (let column = 0; column < columns; column++) {
        const count = this.#counts[row * columns + column];
        if (count === 0) continue;
        const step = Math.min(FIRST_STEP + Math.round(steps * Math.log1p(count / usual)), 255);
        pixels[(rows - 1 - row) * columns + column] = DENSITY_RAMP.pixels[step];
      }
    }
    const picture = new OffscreenCanvas(columns, rows);
    picture.getContext("2d")?.putImageData(image, 0, 0);
    return picture;
  }
}

/** @param {string} base64 */
function decode(base64) {
  const text = atob(base64);
  const counts = new Uint16Array(text.length / 2);
  for (let bin = 0; bin < counts.length; bin++)
    counts[bin] = text.charCodeAt(2 * bin) | (text.charCodeAt(2 * bin + 1) << 8);
  return counts;
}
