import { shortestOffset } from "./numbers.js";
import { findType } from "./schema.js";

/** @import { ValueHistory, InterpolationDelay } from "./value-history.js" */
/** @import { Component } from "./layout.js" */
/** @import { ServerClock } from "./server-clock.js" */
/** @import { Components, GameTypes, Position } from "./types.js" */

/**
 * What the entities of one connection share.
 * @typedef {object} SharedState
 * @property {Component[]} components
 * @property {ServerClock} clock
 * @property {InterpolationDelay} delay For the network. All entities share it, so that a shot can name one moment.
 * @property {{step: number, min: number, side: number}[]} axes One that does not wrap has a side of 0.
 */

/**
 * What the replica keeps of an entity.
 * @typedef {object} ReplicaEntity
 * @property {string} id
 * @property {number} tick
 * @property {number} interval
 * @property {InterpolationDelay} delay For its update interval
 * @property {(ValueHistory | undefined)[]} histories By part
 * @property {number[]} changed Parts
 * @property {number} eventSection The number of the last section that made an event of it
 * @property {string | null} space
 */

const teleportsLeaf = 3;

/**
 * The tick that is shown of that entity, or with none of those that come in every tick.
 * @param {SharedState} shared
 * @param {ReplicaEntity} [stored]
 */
export function smoothTickOf({ clock, delay }, stored) {
  const now = clock.ticks();
  return now - delay.at(now) - (stored?.delay.at(now) ?? 1);
}

/**
 * Goes the short way round a wrapping world, and not at all across a teleport.
 * @param {SharedState["axes"]} axes
 * @param {{from: any[], to: any[], share: number}} between
 * @returns {Position}
 */
function positionBetween(axes, { from, to, share }) {
  const along = (/** @type {number} */ axis) => {
    const { step, min, side } = axes[axis];
    const start = from[axis] * step;
    if (from[axis] === to[axis] || from[teleportsLeaf] !== to[teleportsLeaf]) return start;
    const offset = to[axis] * step - start;
    if (side === 0) return start + share * offset;
    const place = start + share * shortestOffset(offset, side);
    return place - side * Math.floor((place - min) / side);
  };
  return { x: along(0), y: along(1), z: along(2) };
}

/**
 * A client's copy of an entity. It is the same object from `enter` to `leave`, and then keeps its last values.
 * @template {GameTypes} [Game=GameTypes]
 */
export class Entity {
  #shared;
  #stored;

  /**
   * Only a client makes entities.
   * @param {SharedState} shared
   * @param {ReplicaEntity} stored
   */
  constructor(shared, stored) {
    this.#shared = shared;
    this.#stored = stored;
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
    return smoothTickOf(this.#shared, this.#stored);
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
    return this.#stored.changed.some((part) => parts.includes(part) || exactCopy?.parts.includes(part));
  }

  /**
   * The latest value of a component. It is exact for an entity that this client predicts.
   * @template {keyof Components<Game> & string} Name
   * @param {Name} name
   * @returns {Components<Game>[Name] | undefined}
   */
  get(name) {
    const { exactCopy } = this.#component(name);
    return this.#valueAt(exactCopy && this.#has(exactCopy) ? exactCopy.name : name, Infinity);
  }

  /**
   * The value to draw now. It lies just far enough in the past to be between two updates, at whatever rate they
   * come. Floats glide, other fields step, and a teleport is never glided.
   * @template {keyof Components<Game> & string} Name
   * @param {Name} name
   * @returns {Components<Game>[Name] | undefined}
   */
  smooth(name) {
    return this.#valueAt(name, this.smoothTick);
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
   * @param {string} name
   * @param {number} tick
   * @returns {any}
   */
  #valueAt(name, tick) {
    const { histories } = this.#stored;
    if (name === "Position") return histories[0] && positionBetween(this.#shared.axes, histories[0].at(tick));
    const component = this.#component(name);
    if (!this.#has(component)) return undefined;
    return component.assemble(({ codec, initial, part, place }) => {
      const history = part >= 0 && histories[part];
      if (!history) return initial;
      if (!codec.between) return codec.value(history.latest.leaves[place]);
      const { from, to, share } = history.at(tick);
      return codec.between(from[place], to[place], share);
    });
  }
}
