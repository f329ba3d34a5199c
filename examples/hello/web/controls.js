/** @import { Plaza, Point } from "./plaza.js" */

/** @type {Record<string, [number, number]>} */
const keyDirections = {
  ArrowUp: [0, 1],
  KeyW: [0, 1],
  ArrowDown: [0, -1],
  KeyS: [0, -1],
  ArrowLeft: [-1, 0],
  KeyA: [-1, 0],
  ArrowRight: [1, 0],
  KeyD: [1, 0],
};
const closeEnough = 0.4;

/** Turns keys and the pointer into a direction to walk in. */
export class Controls {
  /** @type {Point | undefined} Where the player has clicked. */
  target;
  /** @type {Set<string>} */
  #held = new Set();

  /**
   * @param {Plaza} plaza
   * @param {() => Point | undefined} ownPlace
   * @param {(direction: Point) => void} walk
   */
  constructor(plaza, ownPlace, walk) {
    // The message is unreliable, so it is repeated.
    const steer = () => walk(this.#direction(ownPlace()));
    setInterval(steer, 1000 / 30);

    addEventListener("keydown", ({ code, target, ctrlKey, metaKey }) => {
      if (!(code in keyDirections) || target instanceof HTMLInputElement || ctrlKey || metaKey) return;
      this.#held.add(code);
      this.target = undefined;
    });
    addEventListener("keyup", ({ code }) => this.#held.delete(code));
    addEventListener("blur", () => this.#held.clear());
    // A hidden tab's timers are too slow to steer by.
    document.addEventListener("visibilitychange", () => {
      this.target = undefined;
      this.#held.clear();
      steer();
    });
    for (const type of /** @type {const} */ (["pointerdown", "pointermove"])) {
      plaza.canvas.addEventListener(type, ({ buttons, offsetX, offsetY }) => {
        if (buttons === 1) this.target = plaza.placeAt(offsetX, offsetY);
      });
    }
  }

  /**
   * The server cuts it to a length of one.
   * @param {Point | undefined} place
   */
  #direction(place) {
    if (this.target && place) {
      const way = { x: this.target.x - place.x, y: this.target.y - place.y };
      if (Math.hypot(way.x, way.y) > closeEnough) return way;
      this.target = undefined;
    }
    const pushes = [...this.#held].map((code) => keyDirections[code]);
    return pushes.reduce((sum, [x, y]) => ({ x: sum.x + x, y: sum.y + y }), { x: 0, y: 0 });
  }
}
