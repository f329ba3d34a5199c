/** @import { Format } from './format.js' */
import { element, KeyedViews, setText, swatch } from "./dom.js";
import { rove } from "./keys.js";
import { clamp } from "./numbers.js";

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {string} [name] What `onSort` calls it.
 * @property {(row: Row) => number | string} value
 * @property {(value: number, row: Row) => string} [format] Makes it a column of numbers.
 * @property {(row: Row) => number} [bar] A fraction to draw behind the value.
 */

/**
 * @template Row
 * @typedef {object} TableOptions
 * @property {string} label
 * @property {Column<NoInfer<Row>>[]} columns The first names the row.
 * @property {(row: Row) => string} key
 * @property {(row: Row) => string} [colour]
 * @property {(key: string) => void} [onChoose]
 * @property {(name: string, sign: number) => void} [onSort] For a page of a longer list, which only its source can sort.
 * @property {string} [empty] What to say while there are no rows.
 */

/** @typedef {{root: HTMLElement, cells: HTMLElement[], texts: HTMLElement[], mark: HTMLElement}} RowView */

const collator = new Intl.Collator("en", { numeric: true });

/**
 * A table that is updated in place, and sorted by a click on a heading.
 * @template Row
 */
export class Table {
  #options;
  #body = element("tbody");
  /** @type {KeyedViews<RowView>} */
  #views = new KeyedViews(this.#body);
  #keepTabStop = rove(this.#body, () => 1);
  #headings;
  #empty;
  /** @type {Row[]} */
  #rows = [];
  /** @type {string | null} */
  #chosen = null;
  /** @type {{column: Column<Row>, sign: number} | null} */
  #order = null;

  /** @param {TableOptions<Row>} options */
  constructor(options) {
    this.#options = options;
    this.#headings = options.columns.map((column) => {
      const button = element("button", { onclick: () => this.#sortBy(column) }, column.title);
      return element("th", { scope: "col", className: column.format ? "number" : "" }, button);
    });
    this.#empty = element("p", { className: "empty", hidden: true }, options.empty ?? "");
    const head = element("thead", {}, element("tr", {}, ...this.#headings));
    const table = element("table", { ariaLabel: options.label }, head, this.#body);
    this.root = element("div", { className: "table" }, table, this.#empty);
  }

  /**
   * @param {Row[]} rows
   * @param {string} [empty] In place of what was said so far while there are none.
   */
  show(rows, empty) {
    if (empty !== undefined) setText(this.#empty, empty);
    const { columns, key, colour } = this.#options;
    this.#rows = rows;
    this.#empty.hidden = rows.length > 0;
    const sorted = this.#sorted();
    this.#views
      .show(sorted.map(key), (name) => this.#makeRow(name))
      .forEach((view, index) => {
        const row = sorted[index];
        view.root.ariaCurrent = String(key(row) === this.#chosen);
        if (colour) view.mark.style.color = colour(row);
        columns.forEach(({ value, format, bar }, place) => {
          setText(view.texts[place], format ? format(Number(value(row)), row) : String(value(row)));
          if (bar) view.cells[place].style.setProperty("--bar", String(clamp(bar(row) || 0, 0, 1)));
        });
      });
    this.#keepTabStop();
  }

  /** @param {string | null} key */
  highlight(key) {
    this.#chosen = key;
    this.show(this.#rows);
  }

  /**
   * @param {string} key
   * @returns {RowView}
   */
  #makeRow(key) {
    const { columns, colour, onChoose } = this.#options;
    const texts = columns.map((_, place) => element(place === 0 && onChoose ? "button" : "span"));
    const cells = columns.map(({ format, bar }, place) =>
      element("td", { className: `${format ? "number" : ""} ${bar ? "bar" : ""}` }, texts[place]),
    );
    const mark = swatch("");
    if (colour) cells[0].prepend(mark);
    const root = element(
      "tr",
      onChoose ? { className: "choosable", onclick: () => onChoose(key) } : {},
      ...cells,
    );
    return { root, cells, texts, mark };
  }

  #sorted() {
    if (!this.#order || this.#options.onSort) return this.#rows;
    const {
      column: { value, format },
      sign,
    } = this.#order;
    /** @type {(a: Row, b: Row) => number} */
    const compare = format
      ? (a, b) => (Number(value(a)) || 0) - (Number(value(b)) || 0)
      : (a, b) => collator.compare(String(value(a)), String(value(b)));
    return [...this.#rows].sort((a, b) => sign * compare(a, b));
  }

  /** @param {Column<Row>} column */
  #sortBy(column) {
    const firstSign = column.format ? -1 : 1;
    const sign = this.#order?.column === column ? -this.#order.sign : firstSign;
    this.#order = { column, sign };
    this.#options.columns.forEach((other, place) => {
      const direction = sign > 0 ? "ascending" : "descending";
      this.#headings[place].ariaSort = other === column ? direction : null;
    });
    this.#options.onSort?.(column.name ?? "", sign);
    this.show(this.#rows);
  }
}

/**
 * A column that shows one numeric member of its rows.
 * @template {string} Name
 * @param {string} title
 * @param {Name} name
 * @param {Format} format
 * @returns {Column<Record<Name, number>>}
 */
export function numberColumn(title, name, format) {
  return { title, name, value: (row) => row[name], format };
}
