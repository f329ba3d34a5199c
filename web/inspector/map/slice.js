/** @import { Box } from '../server/types.js' */
/** @import { AppState } from '../app_state.js' */
/** @import { Plane } from './geometry.js' */
import { asApiError, get, toNumber } from "../server/api.js";
import { element } from "../ui/dom.js";
import { rounded } from "../ui/format.js";
import { Signal, watchAll } from "../ui/signal.js";
import { toast } from "../ui/toast.js";

/** The part of a 3D world's third axis that the map shows. */
export class Slice {
  /** Null for all of it. */
  range = new Signal(/** @type {{near: number, far: number} | null} */ (null));
  caption = element("span", { className: "muted number" });
  #app;
  #plane;
  #middle = element("input", { type: "range", min: "0", max: "100", value: "50" });
  #thickness = element("input", { type: "range", min: "1", max: "100", value: "10" });
  /** What the sliders are shares of. @type {Box} */
  #span;

  /**
   * @param {AppState} app
   * @param {Signal<Plane>} plane
   */
  constructor(app, plane) {
    this.#app = app;
    this.#plane = plane;
    this.#span = app.game.bounds;
  }

  /**
   * @param {HTMLElement} parent
   * @param {Signal<boolean>} isOn
   */
  addTo(parent, isOn) {
    const rows = [
      element("label", {}, "Depth", this.#middle),
      element("label", {}, "Thickness", this.#thickness),
    ];
    parent.append(...rows);
    for (const row of rows) row.addEventListener("input", () => this.#cut(true));
    watchAll([isOn, this.#plane, this.#app.space], async () => {
      for (const row of rows) row.hidden = !isOn.value;
      if (isOn.value) await this.#measure();
      this.#cut(isOn.value);
    });
  }

  async #measure() {
    try {
      const { at, space } = this.#app;
      this.#span = (await get("extent", { at: at.value, space: space.value })).box ?? this.#span;
    } catch (error) {
      toast(`Could not measure the world: ${asApiError(error).message}`, "bad");
    }
  }

  /** @param {boolean} isOn */
  #cut(isOn) {
    const axis = this.#plane.value.depth;
    const low = toNumber(this.#span.min[axis]);
    const percent = Math.max(toNumber(this.#span.max[axis]) - low, 1) / 100;
    const [near, far] = [-0.5, 0.5].map(
      (side) => low + percent * (this.#middle.valueAsNumber + side * this.#thickness.valueAsNumber),
    );
    this.caption.textContent = isOn ? `${axis} ${rounded(near)} to ${rounded(far)}` : "";
    this.range.value = isOn ? { near, far } : null;
  }
}
