import { element, KeyedViews, setText } from "./dom.js";

/** Named figures in a description list. */
export class Figures {
  /** @type {KeyedViews<{root: Element, value: Element}>} */
  #views;

  /** @param {HTMLElement} root */
  constructor(root = element("dl", { className: "figures" })) {
    this.root = root;
    this.#views = new KeyedViews(root);
  }

  /** @param {Record<string, string>} figures */
  show(figures) {
    const views = this.#views.show(Object.keys(figures), (name) => {
      const value = element("dd", { ariaLabel: name });
      return { root: element("div", {}, element("dt", {}, name), value), value };
    });
    Object.values(figures).forEach((text, index) => setText(views[index].value, text));
  }
}
