import { recordOf } from "../values.js";
import { wordFor } from "../word.js";

/** @import { Shape } from "../schema.js" */

/**
 * Gives a function that makes of a value what a client gets of it, as the server does after each tick.
 * @param {Shape} shape
 * @returns {(value: any) => any}
 */
export function roundingOf(shape) {
  const word = wordFor(shape);
  if (word) return (value) => word.round(value);
  const inner = shape.inner.map(roundingOf);
  if (shape.kind === "record") return (value) => recordOf(shape, ({ name }, index) => inner[index](value[name]));
  if (shape.kind === "optional") return (value) => (value === null ? null : inner[0](value));
  return shape.kind === "string" ? (text) => text : (items) => Array.from(items, (item) => inner[0](item));
}
