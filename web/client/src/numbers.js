/**
 * Rounds halves to even, as the server does.
 * @param {number} value
 */
export function nearest(value) {
  const rounded = Math.round(value);
  return rounded - value === 0.5 && rounded % 2 !== 0 ? rounded - 1 : rounded;
}

/** @type {(value: number, least: number, most: number) => number} */
export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

/**
 * The shortest way round a circle of that length to the same place.
 * @type {(offset: number, circle: number) => number}
 */
export const shortestOffset = (offset, circle) =>
  Math.abs(offset) <= circle / 2 ? offset : offset - circle * nearest(offset / circle);

/**
 * How many bits it needs.
 * @param {number} value
 */
export const widthOf = (value) => (value === 0 ? 0 : value.toString(2).length);

/**
 * For a setting that must be a number from 0 to `most`.
 * @type {(name: string, value: number, most: number) => void}
 */
export function requireWithin(name, value, most) {
  if (!(typeof value === "number" && value >= 0 && value <= most))
    throw new RangeError(`${name} is ${value}; it must be a number from 0 to ${most}`);
}
