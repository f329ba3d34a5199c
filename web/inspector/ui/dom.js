// Strings become text nodes here, and no part of the page parses markup.

/**
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 * @param {ParentNode} within
 */
export function find(selector, type, within = document) {
  const found = within.querySelector(selector);
  if (!(found instanceof type)) throw new Error(`The page has no ${type.name} at ${selector}`);
  return found;
}

/** @param {string} id */
export function byId(id) {
  return find(`#${id}`, HTMLElement);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {...(Node | string)} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {...(Node | string)} children
 */
export function svg(tag, attributes = {}, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  made.append(...children);
  return made;
}

/**
 * Leaves equal text alone, which keeps a selection in it and keeps screen readers quiet.
 * @param {Node} node
 * @param {string} text
 */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/**
 * Moves only the children that are out of place, so that the others keep the focus.
 * @param {Element} parent
 * @param {Element[]} children
 */
function setChildren(parent, children) {
  const wanted = new Set(children);
  for (const child of [...parent.children]) {
    if (!wanted.has(child)) child.remove();
  }
  children.forEach((child, index) => {
    if (parent.children[index] !== child) parent.insertBefore(child, parent.children[index] ?? null);
  });
}

/**
 * Keeps one view for each key for as long as that key is listed.
 * @template {{root: Element}} View
 */
export class KeyedViews {
  /** @type {Map<string, View>} */
  #views = new Map();

  /** @param {Element} parent */
  constructor(parent) {
    this.parent = parent;
  }

  /**
   * @param {string[]} keys
   * @param {(key: string) => View} make
   * @returns {View[]} In the order of `keys`.
   */
  show(keys, make) {
    const views = keys.map((key) => this.#views.get(key) ?? make(key));
    this.#views = new Map(keys.map((key, index) => [key, views[index]]));
    setChildren(
      this.parent,
      views.map((view) => view.root),
    );
    return views;
  }
}

/**
 * @param {string} colour
 * @param {string} shape A class of swatch.
 */
export function swatch(colour, shape = "") {
  const made = element("i", { className: `swatch ${shape}` });
  made.style.color = colour;
  return made;
}

/**
 * Gives a canvas one pixel for each of the screen's, and clears it. Drawing is then in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 */
export function freshContext(canvas) {
  const width = Math.round(canvas.clientWidth * devicePixelRatio);
  const height = Math.round(canvas.clientHeight * devicePixelRatio);
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.reset();
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = `10px ${getComputedStyle(canvas).fontFamily}`;
  return context;
}
