import { element } from "./dom.js";

/** Buttons that page through a list which the server gives in order, after a key. */
export class Pager {
  /** @type {string[]} */
  #starts = [];
  #last = "";
  #back = element("button", { className: "quiet square", ariaLabel: "Previous page", disabled: true }, "‹");
  #forward = element("button", { className: "quiet square", ariaLabel: "Next page", disabled: true }, "›");
  root = element("span", { className: "pager" }, this.#back, this.#forward);

  /**
   * @param {number} size
   * @param {() => void} onTurn
   */
  constructor(size, onTurn) {
    this.size = size;
    this.#back.addEventListener("click", () => {
      this.#starts.pop();
      onTurn();
    });
    this.#forward.addEventListener("click", () => {
      if (this.#starts.at(-1) !== this.#last) this.#starts.push(this.#last);
      onTurn();
    });
  }

  /** One item more than a page tells whether there is another. */
  get parameters() {
    return { after: this.#starts.at(-1), limit: this.size + 1 };
  }

  /**
   * @template Item
   * @param {Item[]} items The answer to `parameters`.
   * @param {(item: Item) => string} keyOf
   */
  pageOf(items, keyOf) {
    const hasMore = items.length > this.size;
    if (hasMore) this.#last = keyOf(items[this.size - 1]);
    this.#back.disabled = this.#starts.length === 0;
    this.#forward.disabled = !hasMore;
    this.root.hidden = this.#back.disabled && !hasMore;
    return items.slice(0, this.size);
  }

  rewind() {
    this.#starts = [];
  }
}
