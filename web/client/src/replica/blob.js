// A string, list, optional or long array, as state sections hold it.

import { textOf } from "../bytes.js";
import { recordOf } from "../values.js";
import { quantiserFor } from "./quantiser.js";

/** @import { BitReader } from "./bits.js" */
/** @import { Shape } from "../schema.js" */
/** @import { Codec } from "./quantiser.js" */

/**
 * A kept value is handed out many times, so nobody may change it.
 * @template Value
 * @param {Value} value
 */
export function deeplyFrozen(value) {
  if (typeof value === "object" && value !== null) Object.values(Object.freeze(value)).forEach(deeplyFrozen);
  return value;
}

/**
 * @param {Shape} shape
 * @returns {(reader: BitReader) => unknown}
 */
function readerOf(shape) {
  const quantiser = quantiserFor(shape);
  if (quantiser) return (reader) => quantiser.value(quantiser.read(reader));
  const inner = shape.inner.map(readerOf);
  const [readItem] = inner;
  switch (shape.kind) {
    case "string":
      return (reader) => textOf(Uint8Array.from({ length: reader.length(8) }, () => reader.bits(8)));
    case "array":
      return (reader) => Array.from({ length: shape.size }, () => readItem(reader));
    case "list":
      return (reader) => Array.from({ length: reader.length(1) }, () => readItem(reader));
    case "optional":
      return (reader) => (reader.bits(1) === 1 ? readItem(reader) : null);
    default:
      return (reader) => recordOf(shape, (_, index) => inner[index](reader));
  }
}

/**
 * @param {Shape} shape
 * @returns {Codec}
 */
export function blobFor(shape) {
  const read = readerOf(shape);
  return { read: (reader) => deeplyFrozen(read(reader)), value: (kept) => kept };
}
