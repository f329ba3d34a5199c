// Cuts the schema's components into leaves, and numbers their parts.

import { blobFor, deeplyFrozen } from "./blob.js";
import { ByteReader, ProtocolError } from "../bytes.js";
import { Audience } from "../schema.js";
import { decode } from "../values.js";
import { quantiserFor } from "./quantiser.js";

/** @import { Shape, Type } from "../schema.js" */
/** @import { Codec } from "./quantiser.js" */
/** @import { ValueHistory } from "./value-history.js" */
/** @import { EntityTable } from "./entity-table.js" */

/**
 * @typedef {object} Leaf
 * @property {Codec} codec
 * @property {number} audience
 * @property {unknown} initial
 * @property {number} part -1 if it is in none
 * @property {number} place Among the leaves of its part
 */

/** @typedef {(table: EntityTable) => unknown} Assemble Puts a value of the selected entity together from its leaves. */
/**
 * @typedef {object} Component
 * @property {string} name
 * @property {number[]} parts
 * @property {Assemble} assemble
 * @property {Component} [exactCopy] Only the entities that the client predicts have it.
 */

/** @typedef {{components: Component[], parts: Codec[][]}} Layout */

const maxSpreadItems = 32;
const maxLeaves = 1024;
const maxParts = 64;

/**
 * @param {Leaf} leaf
 * @param {EntityTable} table
 */
function valueOf({ codec, initial, part, place }, table) {
  if (part < 0 || !table.seek(part)) return initial;
  if (codec.between)
    return codec.between(table.values[table.from + place], table.values[table.to + place], table.share);
  const { values, latest } = /** @type {ValueHistory} */ (table.historyOf(part));
  return codec.value(values[latest + place]);
}

/**
 * @param {Shape} shape
 * @param {ByteReader} initial
 * @param {Leaf[]} leaves Is added to
 * @returns {Assemble}
 */
function cut(shape, initial, leaves) {
  const quantiser = quantiserFor(shape);
  if (!quantiser && shape.kind === "record") {
    const fields = shape.inner.map((field) => cut(field, initial, leaves));
    const names = shape.inner.map((field) => field.name);
    // It runs for each entity in each frame, where `recordOf` would need a new closure.
    return (table) => {
      /** @type {Record<string, unknown>} */
      const record = {};
      for (let index = 0; index < names.length; ++index) record[names[index]] = fields[index](table);
      return record;
    };
  }
  if (!quantiser && shape.kind === "array" && shape.size <= maxSpreadItems) {
    const items = Array.from({ length: shape.size }, () => cut(shape.inner[0], initial, leaves));
    return (table) => items.map((item) => item(table));
  }
  if (leaves.length === maxLeaves) throw new ProtocolError(`a component has over ${maxLeaves} numbers outside lists`);
  const codec = quantiser ?? blobFor(shape);
  const leaf = { codec, audience: shape.audience, initial: deeplyFrozen(decode(shape, initial)), part: -1, place: 0 };
  leaves.push(leaf);
  return (table) => valueOf(leaf, table);
}

/**
 * @param {Type[]} types
 * @returns {Layout}
 */
export function layOut(types) {
  /** @type {Layout} */
  const { components, parts } = { components: [], parts: [] };
  for (const { name, shape, initial } of types) {
    /** @type {Leaf[]} */
    const leaves = [];
    /** @type {Component} */
    const component = { name, parts: [], assemble: cut(shape, new ByteReader(initial), leaves) };
    for (const audience of [Audience.everyone, Audience.owner]) {
      const members = leaves.filter((leaf) => leaf.audience === audience);
      if (members.length === 0 && audience !== shape.audience) continue;
      members.forEach((leaf, place) => Object.assign(leaf, { part: parts.length, place }));
      component.parts.push(parts.length);
      parts.push(members.map((leaf) => leaf.codec));
    }
    components.push(component);
  }
  if (parts.length > maxParts) throw new ProtocolError(`the components have over ${maxParts} parts`);
  for (const component of components)
    component.exactCopy = components.find(({ name }) => name === `shardless.Exact<${component.name}>`);
  return { components, parts };
}
