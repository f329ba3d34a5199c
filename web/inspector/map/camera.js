/** @import { Place, Rectangle } from './geometry.js' */
import { clamp } from "../ui/numbers.js";
import { around, middle } from "./geometry.js";

const LEAST_SCALE = 1e-11;
const MOST_SCALE = 1e4;
const FIT_MARGIN = 20;
/** A canvas loses its precision with coordinates far outside it. */
const OFF_SCREEN = 50;

/** Turns places in the world into CSS pixels, and back. Up in the world is up on the screen. */
export class Camera {
  /** @type {Place} */
  centre = { u: 0, v: 0 };
  /** Pixels for each unit. */
  scale = 1;
  width = 1;
  height = 1;

  /** @param {number} u */
  x(u) {
    return this.width / 2 + (u - this.centre.u) * this.scale;
  }

  /** @param {number} v */
  y(v) {
    return this.height / 2 - (v - this.centre.v) * this.scale;
  }

  /**
   * @param {number} x
   * @param {number} y
   * @returns {Place}
   */
  placeAt(x, y) {
    return {
      u: this.centre.u + (x - this.width / 2) / this.scale,
      v: this.centre.v - (y - this.height / 2) / this.scale,
    };
  }

  /** @param {number} margin Pixels more on each side. */
  view(margin = 0) {
    return around(
      this.centre,
      (this.width / 2 + margin) / this.scale,
      (this.height / 2 + margin) / this.scale,
    );
  }

  /**
   * @param {Rectangle} rectangle
   * @returns {[x: number, y: number, width: number, height: number]} Whole pixels, cut off just outside the screen.
   */
  pixels({ left, right, bottom, top }) {
    const [x, farX] = [left, right].map((u) =>
      Math.round(clamp(this.x(u), -OFF_SCREEN, this.width + OFF_SCREEN)),
    );
    const [y, farY] = [top, bottom].map((v) =>
      Math.round(clamp(this.y(v), -OFF_SCREEN, this.height + OFF_SCREEN)),
    );
    return [x, y, farX - x, farY - y];
  }

  /**
   * Moves the picture by so many pixels.
   * @param {number} right
   * @param {number} down
   */
  pan(right, down) {
    this.centre = this.placeAt(this.width / 2 - right, this.height / 2 - down);
  }

  /**
   * Leaves what is at the given pixel where it is.
   * @param {number} factor
   */
  zoom(factor, x = this.width / 2, y = this.height / 2) {
    const fixed = this.placeAt(x, y);
    // Far from the origin, a closer view would be narrower than the gap between two doubles.
    const most = Math.min(MOST_SCALE, 1e14 / Math.hypot(fixed.u, fixed.v));
    this.scale = clamp(this.scale * factor, LEAST_SCALE, most);
    this.pan(x - this.x(fixed.u), y - this.y(fixed.v));
  }

  /**
   * @param {Rectangle} rectangle
   * @param {number} leastSide What to show of one that is smaller.
   * @param {number} covered How many pixels on the left to keep clear of.
   */
  fit(rectangle, leastSide, covered) {
    const { left, right, bottom, top } = rectangle;
    const room = (/** @type {number} */ pixels) => Math.max(pixels - 2 * FIT_MARGIN, 1);
    this.centre = middle(rectangle);
    this.scale = Math.min(
      room(this.width - covered) / Math.max(right - left, leastSide),
      room(this.height) / Math.max(top - bottom, leastSide),
      MOST_SCALE,
    );
    this.pan(Math.max(covered + FIT_MARGIN - this.x(left), 0), 0);
  }
}
