/** @import { ReplicaEntity } from "./entity.js" */
/** @import { ValueHistory } from "./value-history.js" */

/** A column has room for every entity, also if only one has the part. */
const maxLeaves = 16;
/** For how many ticks a copy of an entity at rest holds. Infinity would turn a column of integers into floats. */
const restTicks = 2 ** 20;

/**
 * Keeps a copy of what drawing needs of each entity in a few arrays, and reads from those. A frame goes through all
 * entities, and following references to each one's histories would miss the cache a dozen times.
 */
export class EntityTable {
  /** @type {any[]} What `seek` has found: the leaves on either side of the moment start at `from` and `to` in this. */
  values = [];
  from = 0;
  to = 0;
  /** How far the moment is from the one to the other. */
  share = 0;

  /** @type {(ReplicaEntity | undefined)[]} By row */
  #entities = [];
  /** @type {number[]} By row. Each entity has another, and a free row 0. */
  #serials = [];
  /** @type {ReplicaEntity["delay"][]} By row */
  #delays = [];
  /** @type {number[]} */
  #freeRows = [];
  #added = 0;
  /** @type {{leaves: number, values: any[]}[]} By part. For each row two ticks, and the leaves of each. */
  #columns;

  // What `select` was given.
  #row = 0;
  #tick = 0;
  /** @type {ReplicaEntity | undefined} */
  #departed;

  /** @param {number[]} leaves Of each part */
  constructor(leaves) {
    this.#columns = leaves.map((count) => ({ leaves: count, values: [] }));
  }

  /** @param {ReplicaEntity} stored Is given its row and serial. */
  add(stored) {
    const row = (stored.row = this.#freeRows.pop() ?? this.#entities.length);
    this.#entities[row] = stored;
    this.#serials[row] = stored.serial = ++this.#added;
    this.#delays[row] = 0;
  }

  /** @param {ReplicaEntity} stored */
  remove({ row }) {
    this.#columns.forEach((_, part) => this.forget(row, part));
    this.#entities[row] = undefined;
    this.#serials[row] = 0;
    this.#freeRows.push(row);
  }

  /** @param {ReplicaEntity} stored */
  copyDelay({ row, delay }) {
    this.#delays[row] = delay;
  }

  /**
   * For a part that has gone, or whose history has changed around the moment that is shown.
   * @param {number} row
   * @param {number} part
   */
  forget(row, part) {
    const { leaves, values } = this.#columns[part];
    const first = row * (2 + 2 * leaves);
    if (first < values.length) values[first] = values[first + 1] = 0;
  }

  /** @type {(row: number, serial: number) => boolean} */
  holds(row, serial) {
    return this.#serials[row] === serial;
  }

  /** @param {number} row */
  delayOf(row) {
    return this.#delays[row];
  }

  /**
   * Chooses the entity and the moment to read.
   * @param {number} row
   * @param {number} tick
   * @param {ReplicaEntity | undefined} departed In place of the row, for an entity that has lost it
   */
  select(row, tick, departed) {
    this.#row = row;
    this.#tick = tick;
    this.#departed = departed;
  }

  /** @param {number} part */
  historyOf(part) {
    return (this.#departed ?? this.#entities[this.#row])?.histories[part];
  }

  /**
   * Returns whether the entity has the part.
   * @param {number} part
   */
  seek(part) {
    const { leaves, values } = this.#columns[part];
    const first = this.#row * (2 + 2 * leaves);
    const tick = this.#tick;
    if (this.#departed || first >= values.length || !(tick >= values[first] && tick < values[first + 1]))
      return this.#seekInHistory(part);
    this.values = values;
    this.from = first + 2;
    this.to = first + 2 + leaves;
    this.share = (tick - values[first]) / (values[first + 1] - values[first]);
    return true;
  }

  /** @param {number} part */
  #seekInHistory(part) {
    const history = this.historyOf(part);
    if (!history) return false;
    this.share = history.seek(this.#tick);
    ({ values: this.values, from: this.from, to: this.to } = history);
    if (!this.#departed && this.#tick !== Infinity) this.#copy(history, this.#columns[part]);
    return true;
  }

  /**
   * @param {ValueHistory} history
   * @param {{leaves: number, values: any[]}} column
   */
  #copy({ values: source, from, to, tick: latestTick }, { leaves, values }) {
    if (leaves > maxLeaves) return;
    const first = this.#row * (2 + 2 * leaves);
    while (values.length < first + 2 + 2 * leaves) values.push(0);
    values[first] = this.#tick < source[from - 1] ? Math.floor(this.#tick) : source[from - 1];
    values[first + 1] = this.#tick >= latestTick ? Math.floor(this.#tick) + restTicks : source[to - 1];
    for (let place = 0; place < leaves; ++place) {
      values[first + 2 + place] = source[from + place];
      values[first + 2 + leaves + place] = source[to + place];
    }
  }
}
