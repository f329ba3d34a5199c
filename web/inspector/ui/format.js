// Each gives a dash for a number that is not known yet.

const wholeDigits = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const threeDigits = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const compactDigits = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/** @typedef {(value: number) => string} Format */

/**
 * @param {Format} format
 * @returns {Format}
 */
function ifKnown(format) {
  return (value) => (Number.isFinite(value) ? format(value) : "–");
}

export const whole = ifKnown(wholeDigits.format);
export const compact = ifKnown(compactDigits.format);
export const rounded = ifKnown((value) =>
  Math.abs(value) >= 100 ? whole(value) : threeDigits.format(value),
);
export const percent = ifKnown(
  (fraction) => `${(100 * fraction).toFixed(fraction > 0 && fraction < 0.1 ? 1 : 0)}%`,
);

export const milliseconds = ifKnown((ms) => {
  if (ms === 0) return "0 ms";
  if (ms >= 1000) return `${rounded(ms / 1000)} s`;
  if (ms < 0.1) return `${(ms * 1000).toFixed(ms < 0.01 ? 1 : 0)} µs`;
  return `${ms.toFixed(ms < 1 ? 2 : Number(ms < 100))} ms`;
});

export const bytes = ifKnown((count) => {
  const power = Math.min(Math.floor(Math.log10(Math.max(count, 1)) / 3), 4);
  return `${power === 0 ? whole(count) : rounded(count / 1000 ** power)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
});

export const byteRate = ifKnown((count) => `${bytes(count)}/s`);

export const duration = ifKnown((seconds) => {
  if (seconds < 120) return `${whole(seconds)} s`;
  return seconds < 7200 ? `${whole(seconds / 60)} min` : `${rounded(seconds / 3600)} h`;
});

/**
 * @param {number} count
 * @param {string} one
 * @param {string} many
 */
export function counted(count, one, many = `${one}s`) {
  return `${whole(count)} ${count === 1 ? one : many}`;
}

/** @param {number} count */
export function entityCount(count) {
  return counted(count, "entity", "entities");
}
