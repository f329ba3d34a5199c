// For the game in tests/web/medley.

import assert from "node:assert/strict";

function* listFields(value, path) {
  if (Array.isArray(value)) {
    yield [`${path}.size`, value.length];
    for (const [index, item] of value.entries()) yield* listFields(item, `${path}[${index}]`);
  } else if (typeof value === "object" && value !== null) {
    if (Object.keys(value).length === 0) yield [path, ""];
    for (const [name, field] of Object.entries(value)) yield* listFields(field, path ? `${path}.${name}` : name);
  } else {
    yield [path, value];
  }
}

const oddNumbers = { nan: NaN, inf: Infinity, "-inf": -Infinity };
const singles = /^(f32|vector|bounded|turn|samples|xyz|w)\b/;

/** What the text that C++ prints for a field must be in JavaScript. */
function expectedValue(path, text) {
  if (path === "id") return /^0+$/.test(text) ? null : text;
  if (/^(i64|u64|large|table.*value\[\d+\])$/.test(path)) return BigInt(text);
  if (text === "") return "";
  if (text === "none") return null;
  if (/^("|true|false)/.test(text)) return JSON.parse(text);
  const number = oddNumbers[text] ?? Number(text);
  return singles.test(path) ? Math.fround(number) : number;
}

/** Holds a value against the fields that C++ has listed as path=text. Floats may differ by the share `tolerance`. */
export function assertSameFields(value, fields, { tolerance = 0, context = "" } = {}) {
  const actual = new Map(listFields(value, ""));
  for (const field of fields) {
    const [path, text] = [field.slice(0, field.indexOf("=")), field.slice(field.indexOf("=") + 1)];
    const [got, expected] = [actual.get(path), expectedValue(path, text)];
    const isNear =
      tolerance > 0 && typeof got === "number" && Math.abs(got - expected) <= tolerance * Math.max(1, Math.abs(got));
    if (!isNear && !Object.is(got, expected)) assert.fail(`${context} ${path} is ${got}, but in C++ ${text}`);
    actual.delete(path);
  }
  // C++ lists no size for an array of fixed length.
  assert.deepEqual(
    [...actual.keys()].filter((path) => !/^(few|many|spin)\.size$/.test(path)),
    [],
  );
}
