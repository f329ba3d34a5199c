import { along, wayBetween } from "./pen.js";

/** @import { Point } from "./protocol.js" */

const glideSeconds = 0.12;
/** A longer move in one frame is a leap, such as to another body. */
const longestStep = 3;
const longestGlide = 40;

/** Stays on its subject, and glides after a leap. */
export class Camera {
  #subject = { x: -Infinity, y: -Infinity };
  #offset = { x: 0, y: 0 };
  #seconds = 0;

  /**
   * Gives the centre of the picture.
   * @param {Point} subject
   * @param {number} seconds
   */
  follow(subject, seconds) {
    const back = wayBetween(subject, this.#subject);
    const leap = Math.hypot(back.x, back.y);
    if (leap > longestStep && leap < longestGlide) this.#offset = along(this.#offset, back, 1);
    this.#offset = along({ x: 0, y: 0 }, this.#offset, Math.exp((this.#seconds - seconds) / glideSeconds));
    [this.#subject, this.#seconds] = [subject, seconds];
    return along(subject, this.#offset, 1);
  }
}
