/** @import { Format } from './format.js' */
import { element, freshContext, KeyedViews, setText, swatch } from "./dom.js";
import { whole } from "./format.js";
import { roundUp } from "./numbers.js";
import { INK } from "./palette.js";

/** @typedef {{name: string, colour: string, value: number}} Reading */
/** @typedef {{x: number, readings: Reading[]}} Sample */
/**
 * @typedef {object} PlotOptions
 * @property {string} title
 * @property {Format} format
 * @property {Format} [formatX]
 * @property {number} [least] The scale reaches at least this far.
 * @property {{name: string, value: number}} [limit] A line to stay under. It shows once the values come near it.
 */

const SAMPLES_KEPT = 240;
const MAX_LINES = 12;
const MARGIN = { top: 7, right: 2, bottom: 16 };

/** Lines over time. Its key shows the values under the pointer, or else the last. */
export class Plot {
  #options;
  #canvas = element("canvas", { role: "img" });
  /** @type {KeyedViews<{root: Element, mark: HTMLElement, value: Element}>} */
  #key = new KeyedViews(element("span", { className: "key" }));
  /** @type {Sample[]} */
  #samples = [];
  /** @type {number | null} */
  #pointer = null;

  /** @param {PlotOptions} options */
  constructor(options) {
    this.#options = options;
    this.#canvas.ariaLabel = `Plot: ${options.title}`;
    const caption = element("figcaption", {}, element("h3", {}, options.title), this.#key.parent);
    this.root = element("figure", { className: "plot" }, caption, element("div", {}, this.#canvas));
    new ResizeObserver(() => this.#draw()).observe(this.#canvas);
    this.#canvas.addEventListener("pointermove", (event) => this.#point(event.offsetX));
    this.#canvas.addEventListener("pointerleave", () => this.#point(null));
  }

  /** @param {Sample[]} samples */
  show(samples) {
    this.#samples = samples;
    this.#draw();
  }

  /**
   * Adds a sample, in place of any that are not before it.
   * @param {number} x
   * @param {Reading[]} readings
   */
  add(x, readings) {
    const earlier = this.#samples.filter((sample) => sample.x < x).slice(1 - SAMPLES_KEPT);
    this.show([...earlier, { x, readings }]);
  }

  /** @param {number | null} x */
  #point(x) {
    this.#pointer = x;
    this.#draw();
  }

  #draw() {
    const { clientWidth: width, clientHeight: height } = this.#canvas;
    if (width === 0) return;
    const context = freshContext(this.#canvas);
    const samples = this.#samples;
    const last = samples.at(-1);
    if (!last) return this.#showKey([]);

    const lines = last.readings.slice(0, MAX_LINES).map(({ name, colour }) => ({
      colour,
      values: samples.map(({ readings }) => readings.find((reading) => reading.name === name)?.value ?? NaN),
    }));
    const top = this.#top(Math.max(0, ...lines.flatMap(({ values }) => values.filter(Number.isFinite))));
    const floor = height - MARGIN.bottom;
    const y = (/** @type {number} */ value) => floor - (value / top) * (floor - MARGIN.top);
    const left = this.#drawScale(context, top, y);
    const span = last.x - samples[0].x;
    const right = width - MARGIN.right;
    const xs = samples.map(({ x }) => (span ? left + ((x - samples[0].x) / span) * (right - left) : right));
    for (const { colour, values } of lines)
      drawLine(context, xs, values.map(y), colour, lines.length === 1 ? floor : null);

    const pointer = this.#pointer;
    const pointed = pointer === null ? -1 : xs.findIndex((x) => x >= pointer);
    const { formatX = (tick) => `tick ${whole(tick)}` } = this.#options;
    const shown = samples[pointed] ?? last;
    context.fillStyle = INK.label;
    if (pointed >= 0) context.fillRect(xs[pointed], MARGIN.top, 1, floor - MARGIN.top);
    context.textAlign = "right";
    context.fillText(formatX(shown.x), right, height - 5);
    context.textAlign = "left";
    if (span && width > 200) context.fillText(formatX(samples[0].x), left, height - 5);
    this.#showKey(shown.readings.slice(0, MAX_LINES));
  }

  /** @param {number} highest */
  #top(highest) {
    const { least = 0, limit } = this.#options;
    const reach = Math.max(highest, least, limit && highest > limit.value / 2 ? limit.value : 0) || 1;
    return 2 * roundUp(reach / 2, reach < 20 ? [1, 2, 3, 4, 5] : [1, 1.5, 2, 2.5, 3, 4, 5, 6, 8]);
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {number} top
   * @param {(value: number) => number} y
   * @returns {number} Where the lines may start.
   */
  #drawScale(context, top, y) {
    const { format, limit } = this.#options;
    const width = this.#canvas.clientWidth;
    const levels = [0, top / 2, top];
    const limitY = limit && limit.value <= top ? y(limit.value) : NaN;
    const left =
      6 +
      Math.max(...[...levels.map(format), limit?.name ?? ""].map((text) => context.measureText(text).width));
    context.textBaseline = "middle";
    context.textAlign = "right";
    for (const level of levels) {
      context.fillStyle = level === 0 ? INK.edge : INK.grid;
      context.fillRect(left, Math.round(y(level)), width, 1);
      context.fillStyle = INK.label;
      if (Math.abs(y(level) - limitY) < 11) continue;
      context.fillText(level === 0 ? "0" : format(level), left - 6, y(level));
    }
    if (limit && limit.value <= top) {
      context.fillStyle = INK.limit;
      for (let x = left; x < width; x += 6) context.fillRect(x, Math.round(limitY), 3, 1);
      context.fillText(limit.name, left - 6, limitY);
    }
    return left;
  }

  /** @param {Reading[]} readings */
  #showKey(readings) {
    const views = this.#key.show(
      readings.map(({ name }) => name),
      (name) => {
        const mark = swatch("");
        const value = element("b");
        return { root: element("span", {}, ...(name ? [mark, name] : []), value), mark, value };
      },
    );
    readings.forEach(({ colour, value }, index) => {
      views[index].mark.style.color = colour;
      setText(views[index].value, this.#options.format(value));
    });
  }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {number[]} xs
 * @param {number[]} ys A canvas skips those that are NaN.
 * @param {string} colour
 * @param {number | null} floor Down to where to shade, if at all.
 */
function drawLine(context, xs, ys, colour, floor) {
  const end = xs.length - 1;
  context.strokeStyle = context.fillStyle = colour;
  context.lineWidth = 1.25;
  context.lineJoin = "round";
  context.fillRect(xs[end] - 1.5, ys[end] - 1.5, 3, 3);
  context.beginPath();
  xs.forEach((x, index) => context.lineTo(x, ys[index]));
  context.stroke();
  if (floor === null) return;
  context.lineTo(xs[end], floor);
  context.lineTo(xs[ys.findIndex(Number.isFinite)], floor);
  context.globalAlpha = 0.12;
  context.fill();
  context.globalAlpha = 1;
}
