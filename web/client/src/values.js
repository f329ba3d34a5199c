// Encoded values, as messages hold them, to and from plain JavaScript.

import { ByteWriter, textOf, utf8 } from "./bytes.js";

/** @import { ByteReader } from "./bytes.js" */
/** @import { Shape, Type } from "./schema.js" */

/**
 * As the server prints it.
 * @param {bigint} id
 */
export const idText = (id) => (id === 0n ? null : id.toString(16).padStart(16, "0"));

/**
 * @param {Shape} shape
 * @param {(field: Shape, index: number) => unknown} valueOf
 */
export function recordOf({ inner }, valueOf) {
  /** @type {Record<string, unknown>} */
  const record = {};
  for (let index = 0; index < inner.length; ++index) record[inner[index].name] = valueOf(inner[index], index);
  return record;
}

/**
 * For two values of one shape.
 * @param {any} left
 * @param {any} right
 * @returns {boolean}
 */
export function isSame(left, right) {
  if (!(left instanceof Object && right instanceof Object)) return Object.is(left, right);
  const keys = Object.keys(left);
  return keys.length === Object.keys(right).length && keys.every((key) => isSame(left[key], right[key]));
}

/**
 * @param {Shape} shape
 * @param {ByteReader} reader
 * @returns {unknown}
 */
export function decode(shape, reader) {
  const { kind, size, inner } = shape;
  switch (kind) {
    case "bool":
      return reader.u8() !== 0;
    case "signed":
      return size === 8
        ? BigInt.asIntN(64, reader.u64())
        : (reader.unsigned(size) << (32 - 8 * size)) >> (32 - 8 * size);
    case "unsigned":
      return size === 8 ? reader.u64() : reader.unsigned(size);
    case "float":
      return size === 4 ? reader.f32() : reader.f64();
    case "id":
      return idText(reader.u64());
    case "string":
      return textOf(reader.counted());
    case "array":
    case "list":
      return Array.from({ length: kind === "list" ? reader.length() : size }, () => decode(inner[0], reader));
    case "optional":
      return reader.u8() !== 0 ? decode(inner[0], reader) : null;
    case "record":
      return recordOf(shape, (field) => decode(field, reader));
  }
}

/** @param {unknown} value */
function describe(value) {
  if (typeof value === "string") return JSON.stringify(value.slice(0, 40));
  if (Array.isArray(value)) return `an array of ${value.length}`;
  return typeof value === "object" && value !== null ? "an object" : String(value);
}

/** @param {Shape} shape */
function rangeOf({ kind, size }) {
  const beyond = 1n << BigInt(8 * size - (kind === "signed" ? 1 : 0));
  return [kind === "signed" ? -beyond : 0n, beyond - 1n];
}

/**
 * What is left out is zero, false, empty or null.
 * @param {Shape} shape
 * @param {any} given
 * @param {string} path
 * @param {ByteWriter} writer
 * @returns {unknown}
 */
function write(shape, given, path, writer) {
  const { kind, size, inner } = shape;
  /** @type {(fallback: unknown, fits: (value: any) => boolean, expected: string) => any} */
  const take = (fallback, fits, expected) => {
    if (given === undefined) return fallback;
    if (!fits(given)) throw new TypeError(`${path} must be ${expected}, but is ${describe(given)}`);
    return given;
  };
  switch (kind) {
    case "bool":
      return writer.u8(Number(take(false, (value) => typeof value === "boolean", "true or false")));
    case "signed":
    case "unsigned": {
      const [least, most] = rangeOf(shape);
      const value = take(
        0,
        (value) => (Number.isSafeInteger(value) || typeof value === "bigint") && value >= least && value <= most,
        `an integer from ${least} to ${most}${size === 8 ? ", and from 2^53 a BigInt" : ""}`,
      );
      return size === 8 ? writer.u64(BigInt(value)) : writer.integer(Number(value), size);
    }
    case "float": {
      const fits = (/** @type {any} */ value) =>
        Number.isFinite(value) && (size === 8 || Number.isFinite(Math.fround(value)));
      return writer.float(take(0, fits, `a finite number of ${8 * size} bits`), size);
    }
    case "id": {
      const fits = (/** @type {any} */ value) =>
        value === null || (typeof value === "string" && /^[0-9a-f]{1,16}$/i.test(value));
      return writer.u64(BigInt(`0x${take(null, fits, "an entity's id or null") ?? 0}`));
    }
    case "string":
      return writer.counted(utf8(take("", (value) => typeof value === "string", "a string")));
    case "array":
    case "list": {
      const items = take(
        [],
        (value) =>
          (Array.isArray(value) || (ArrayBuffer.isView(value) && "length" in value)) &&
          (kind === "list" || value.length === size),
        kind === "list" ? "an array" : `an array of ${size}`,
      );
      if (kind === "list") writer.count(items.length);
      for (let index = 0; index < (kind === "list" ? items.length : size); ++index) {
        write(inner[0], items[index], `${path}[${index}]`, writer);
      }
      return writer;
    }
    case "optional":
      return (given ?? null) === null ? writer.u8(0) : write(inner[0], given, path, writer.u8(1));
    case "record": {
      const record = take(
        {},
        (value) => typeof value === "object" && value !== null && !Array.isArray(value),
        "an object",
      );
      const names = inner.map((field) => field.name);
      const unknownKey = Object.keys(record).find((name) => !names.includes(name));
      if (unknownKey !== undefined)
        throw new TypeError(`${path} has no field ${unknownKey}; it has ${names.join(", ") || "none"}`);
      for (const field of inner) write(field, record[field.name], `${path}.${field.name}`, writer);
      return writer;
    }
  }
}

/**
 * Throws for a message that the gateway would refuse.
 * @param {Type} type
 * @param {unknown} value
 */
export function encode({ name, shape, maxBytes }, value) {
  const writer = new ByteWriter();
  write(shape, value, name, writer);
  if (writer.size > maxBytes)
    throw new RangeError(`cannot send a ${name} of ${writer.size} bytes; ${maxBytes} is the most`);
  return writer.bytes;
}
