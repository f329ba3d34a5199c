import { svg } from "../ui/dom.js";

const SAMPLES = 48;
const HEIGHT = 14;

/** The recent course of a number. It stays blank while that does not change. */
export class Sparkline {
  #line = svg("polyline");
  root = svg(
    "svg",
    { class: "sparkline", viewBox: `0 -1 ${SAMPLES} ${HEIGHT + 2}`, "aria-hidden": "true" },
    this.#line,
  );
  /** @type {{tick: number, value: number}[]} */
  #samples = [];

  /**
   * @param {number} tick
   * @param {unknown} value
   */
  add(tick, value) {
    if (typeof value !== "number") return;
    this.#samples = [...this.#samples.filter((sample) => sample.tick < tick), { tick, value }].slice(
      -SAMPLES,
    );
    const values = this.#samples.map((sample) => sample.value);
    const [low, high] = [Math.min(...values), Math.max(...values)];
    const points = values.map(
      (each, index) =>
        `${(SAMPLES * index) / (values.length - 1)},${(HEIGHT * (high - each)) / (high - low)}`,
    );
    this.#line.setAttribute("points", Number.isFinite(high - low) && high > low ? points.join(" ") : "");
  }
}
