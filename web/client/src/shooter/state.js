// Holds a predicted value against the server's.

import { nearest, shortestOffset } from "../numbers.js";
import { recordOf } from "../values.js";

/** @import { Shape } from "../schema.js" */

/** A step function that computes in doubles is this near to a server that computes in floats. */
const floatTolerance = 1e-5;

/**
 * The value as the server's types would hold it.
 * @param {Shape} shape
 * @param {any} value
 * @returns {any}
 */
export function narrowed(shape, value) {
  const { kind, size, packing, inner } = shape;
  if (value === null || value === undefined) return value;
  if (kind === "float") return size === 4 ? Math.fround(value) : value;
  if (kind === "record") return recordOf(shape, (field) => narrowed(field, value[field.name]));
  if (kind === "optional") return narrowed(inner[0], value);
  if (kind === "array" || kind === "list") return Array.from(value, (item) => narrowed(inner[0], item));
  if (packing.kind === "exact" || (kind !== "signed" && kind !== "unsigned")) return value;
  const whole = typeof value === "bigint" ? value : nearest(value) || 0;
  return size === 8 ? BigInt(whole) : whole;
}

/**
 * Whether two numbers are nearer than the field's packing could show.
 * @param {Shape} shape
 * @param {number} actual
 * @param {number} own
 */
function isNear({ kind, packing }, actual, own) {
  const gap = Math.abs(packing.kind === "angle" ? shortestOffset(actual - own, 2 * Math.PI) : actual - own);
  if (packing.kind === "exact") return kind === "float" && gap <= floatTolerance * Math.max(Math.abs(actual), 1);
  if (packing.kind === "angle") return gap <= Math.PI / 2 ** packing.bits;
  return gap <= (packing.kind === "quaternion" ? 2 ** (1 - packing.bits) : packing.step / 2);
}

/**
 * The first difference that is large enough to be a correction, such as `Position.x is 3.5, not 3.25`.
 * @param {Shape} shape
 * @param {any} actual
 * @param {any} own
 * @param {string} path
 * @returns {string | undefined}
 */
export function correctionOf(shape, actual, own, path) {
  if (Object.is(actual, own) || actual === own) return undefined;
  if (shape.kind === "optional") return correctionOf(shape.inner[0], actual, own, path);
  if (!(actual instanceof Object && own instanceof Object)) {
    const areNumbers = [actual, own].every((value) => typeof value === "number" || typeof value === "bigint");
    return areNumbers && isNear(shape, Number(actual), Number(own)) ? undefined : `${path} is ${actual}, not ${own}`;
  }
  for (const key of Object.keys({ ...actual, ...own })) {
    const inner = shape.inner.find(({ name }) => name === key) ?? shape.inner[0];
    const found = correctionOf(inner, actual[key], own[key], `${path}.${key}`);
    if (found) return found;
  }
  return undefined;
}
