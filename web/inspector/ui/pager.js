import { element } from "./dom.js";

/** Buttons that page through a list which the server gives in order, after a key. */
export class Pager {
  /** @type {string[]} */
  #starts = [];
  #last = "";
  #turnBack;
  #back = element("button", { className: "quiet square", ariaLabel: "Previous page", disabled: true }, "‹");
  #forward = element("button", { className: "quiet square", ariaLabel: "Next page", disabled: true }, "›");
  root = element("span", { className: "pager" }, this.#back, this.#forward);

  /**
   * @param {number} size
   * @param {() => void} onTurn
   */
  constructor(size, onTurn) {
    this.size = size;
    this.#turnBack = () => {
      this.#starts.pop();
      onTurn();
    };
    this.#back.addEventListener("click", this.#turnBack);
    this.#forward.addEventListener("click", () => {
      if (this.#starts.at(-1) !== this.#last) this.#starts.push(this.#last);
      onTurn();
    });
  }

  /** One item more than a page tells whether there is another. */
  get parameters() {
    return { after: this.#starts.at(-1), limit: this.size + 1 };
  }

  /** How many items the earlier pages have. */
  get offset() {
    return this.#starts.length * this.size;
  }

  /**
   * @template Item
   * @param {Item[]} items The answer to `parameters`.
   * @param {(item: Item) => string} keyOf
   * @returns {Item[] | null} Null if the list has shrunk to before this page. It has then turned back.
   */
  pageOf(items, keyOf) {
    if (items.length === 0 && this.#starts.length > 0) {
      this.#turnBack();
      return null;
    }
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
