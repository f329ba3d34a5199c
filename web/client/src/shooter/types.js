// The types of the shooter's public API.

/** @import { Entity } from "../replica/entity.js" */
/** @import { Position } from "../types.js" */

/** @typedef {Record<string, any>} State The avatar's predicted components, by name */

/**
 * @typedef {object} Shot
 * @property {Position} from
 * @property {Position} to
 * @property {number} [groups] All, by default
 * @property {number} [damage]
 * @property {number} [weapon]
 */

/**
 * As the server's `Hit`.
 * @typedef {object} Hit
 * @property {string | null} shooter
 * @property {string} target
 * @property {bigint} fired_tick
 * @property {Position} point
 * @property {number} distance
 * @property {number} damage
 * @property {number} weapon
 */

/** @typedef {{entity: string, tick: number, value: any, isPredicted: boolean}} Effect */

/**
 * What a step function is given for one tick.
 * @template Input
 * @typedef {object} Turn
 * @property {number} tick
 * @property {Input} input
 * @property {Entity} avatar For its `space`, and the components that are not predicted
 * @property {(type: string, value: unknown) => void} show As `shooter::show`
 * @property {(shot: Shot) => void} shoot As `Hitscan::shoot`
 */

/**
 * @template Input
 * @typedef {object} PredictionOptions
 * @property {string[]} predicts The components that `step` writes
 * @property {() => Partial<Input>} sample Gives the input of the next tick.
 * @property {(state: State, turn: Turn<Input>) => void} step Does to the state what the server does in one tick.
 * @property {number} [smoothingSeconds] In this time, what is left to show of a correction shrinks to a third.
 * @property {number} [maxSmoothedDistance] A longer correction or step is shown at once.
 * @property {number} [maxPingForHitsMs] With a longer round trip, a `Hit` is shown only when the server's arrives.
 */

/** @typedef {{tick: number, difference: string}} Correction The difference is like `Position.x is 3.5, not 3.25`. */

export {};
