import { shortestOffset } from "../numbers.js";
import { findType } from "../schema.js";

/** @import { ValueHistory, InterpolationDelay } from "./value-history.js" */
/** @import { EntityTable } from "./entity-table.js" */
/** @import { Component } from "./layout.js" */
/** @import { ServerClock } from "./server-clock.js" */
/** @import { Components, GameTypes, Position } from "../types.js" */

/**
 * What the entities of one connection share.
 * @typedef {object} SharedState
 * @property {Component[]} components
 * @property {EntityTable} table
 * @property {ServerClock} clock
 * @property {InterpolationDelay} delay For the network. All entities share it, so that a shot can name one moment.
 * @property {{step: number, min: number, side: number}[]} axes One that does not wrap has a side of 0.
 */

/**
 * What the replica keeps of an entity.
 * @typedef {object} ReplicaEntity
 * @property {string} id
 * @property {number} row In the table
 * @property {number} serial
 * @property {number} tick
 * @property {number} interval
 * @property {InterpolationDelay | number} delay For its update interval. It is that number, once it has got there.
 * @property {(ValueHistory | undefined)[]} histories By part
 * @property {number[]} changeSections By part, the number of the last section that changed it
 * @property {number} latestSection That of the update which `changed` tells of
 * @property {string | null} space
 */

const teleportsLeaf = 3;

/**
 * The arriving tick, less the delay for the network.
 * @param {SharedState} shared
 * @param {number} now
 */
export const networkTick = ({ delay }, now) => now - delay.at(now);

/** @type {(delay: ReplicaEntity["delay"], now: number) => number} */
export const delayAt = (delay, now) => (typeof delay === "number" ? delay : delay.at(now));

/**
 * Goes the short way round a wrapping world.
 * @param {SharedState["axes"][0]} axis
 * @param {number} from
 * @param {number} to
 * @param {number} share
 */
function coordinateBetween({ step, min, side }, from, to, share) {
  const start = from * step;
  if (from === to) return start;
  const offset = to * step - start;
  if (side === 0) return start + share * offset;
  const place = start + share * shortestOffset(offset, side);
  return place >= min && place < min + side ? place : place - side * Math.floor((place - min) / side);
}

/**
 * It does not glide across a teleport.
 * @param {SharedState["axes"]} axes
 * @param {EntityTable} table After a `seek`
 * @returns {Position}
 */
function positionIn(axes, table) {
  const { values, from, share } = table;
  const to = values[from + teleportsLeaf] === values[table.to + teleportsLeaf] ? table.to : from;
  return {
    x: coordinateBetween(axes[0], values[from], values[to], share),
    y: coordinateBetween(axes[1], values[from + 1], values[to + 1], share),
    z: coordinateBetween(axes[2], values[from + 2], values[to + 2], share),
  };
}

/**
 * A client's copy of an entity. It is the same object from `enter` to `leave`, and then keeps its last values.
 * @template {GameTypes} [Game=GameTypes]
 */
export class Entity {
  #shared;
  #stored;
  // With these, a frame need not look at `stored`.
  #row;
  #serial;

  /**
   * Only a client makes entities.
   * @param {SharedState} shared
   * @param {ReplicaEntity} stored
   */
  constructor(shared, stored) {
    this.#shared = shared;
    this.#stored = stored;
    this.#row = stored.row;
    this.#serial = stored.serial;
    /**
     * 16 hexadecimal digits.
     * @readonly
     */
    this.id = stored.id;
  }

  /** The server's tick of its latest update. */
  get tick() {
    return this.#stored.tick;
  }

  /** The client's space as of `tick`. */
  get space() {
    return this.#stored.space;
  }

  /** The server's tick that `smooth` shows. */
  get smoothTick() {
    const { clock, table } = this.#shared;
    const now = clock.ticks();
    const delay = table.holds(this.#row, this.#serial) ? table.delayOf(this.#row) : this.#stored.delay;
    return networkTick(this.#shared, now) - delayAt(delay, now);
  }

  /** @param {keyof Components<Game> & string} name */
  has(name) {
    return this.#has(this.#component(name));
  }

  /**
   * Whether the latest update has added, removed or changed the component.
   * @param {keyof Components<Game> & string} name
   */
  changed(name) {
    const { parts, exactCopy } = this.#component(name);
    const { changeSections, latestSection } = this.#stored;
    const hasChanged = (/** @type {number} */ part) => changeSections[part] === latestSection;
    return parts.some(hasChanged) || exactCopy?.parts.some(hasChanged) === true;
  }

  /**
   * The latest value of a component. It is exact for an entity that this client predicts.
   * @template {keyof Components<Game> & string} Name
   * @param {Name} name
   * @returns {Components<Game>[Name] | undefined}
   */
  get(name) {
    const component = this.#component(name);
    const { exactCopy } = component;
    return this.#valueAt(exactCopy && this.#has(exactCopy) ? exactCopy : component, Infinity);
  }

  /**
   * The value to draw now. It lies just far enough in the past to be between two updates, at whatever rate they
   * come. Floats glide, other fields step, and a teleport is never glided.
   * @template {keyof Components<Game> & string} Name
   * @param {Name} name
   * @returns {Components<Game>[Name] | undefined}
   */
  smooth(name) {
    return this.#valueAt(this.#component(name), this.smoothTick);
  }

  /** @param {string} name */
  #component(name) {
    return findType(this.#shared.components, name, "replicates");
  }

  /** @param {Component} component */
  #has({ parts }) {
    return parts.some((part) => this.#stored.histories[part]);
  }

  /**
   * @param {Component} component
   * @param {number} tick
   * @returns {any}
   */
  #valueAt(component, tick) {
    const { components, axes, table } = this.#shared;
    table.select(this.#row, tick, table.holds(this.#row, this.#serial) ? undefined : this.#stored);
    if (component === components[0]) return table.seek(0) ? positionIn(axes, table) : undefined;
    for (const part of component.parts) if (table.seek(part)) return component.assemble(table);
    return undefined;
  }
}
