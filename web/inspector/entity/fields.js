/** @import { Type } from '../server/types.js' */
import { counted } from "../ui/format.js";

/**
 * One line of a component.
 * @typedef {object} Field
 * @property {string} path As the API names it.
 * @property {string} type
 * @property {unknown} value
 * @property {string} text What to show, which may be rounded.
 * @property {'text' | 'scalar' | 'json'} syntax How it is typed in.
 */

const MOST_FIELDS = 200;
const MOST_CHARACTERS_SHOWN = 300;
const JSON_SCALAR = /^(true|false|-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?)$/;

/**
 * @param {Type} type
 * @param {unknown} value
 */
export function fieldsOf(type, value) {
  /** @type {Field[]} */
  const fields = [];
  for (const field of walk(type, value, "")) {
    if (fields.length === MOST_FIELDS) return { fields, isCut: true };
    fields.push(field);
  }
  return { fields, isCut: false };
}

/**
 * Lists and optionals get a line of their own, since only as a whole can they grow, shrink or be emptied.
 * @param {Type} type
 * @param {any} value
 * @param {string} path
 * @returns {Generator<Field>}
 */
function* walk(type, value, path) {
  const line = (/** @type {string} */ text) => ({
    path,
    type: typeName(type),
    value,
    text,
    syntax: /** @type {const} */ ("json"),
  });
  if (typeof type === "string") {
    yield { ...line(shortText(type, value)), syntax: syntaxOf(type, value) };
  } else if ("struct" in type) {
    for (const [name, inner] of Object.entries(type.struct))
      yield* walk(inner, value[name], path ? `${path}.${name}` : name);
  } else if ("optional" in type) {
    yield line(shortText("", value));
  } else {
    if ("list" in type) yield line(counted(value.length, "item"));
    for (const [index, item] of value.entries())
      yield* walk("list" in type ? type.list : type.array, item, `${path}[${index}]`);
  }
}

/**
 * @param {Type} type
 * @returns {string}
 */
function typeName(type) {
  if (typeof type === "string") return type;
  if ("list" in type) return `list of ${typeName(type.list)}`;
  if ("array" in type) return `${type.size} × ${typeName(type.array)}`;
  return "optional" in type ? `optional ${typeName(type.optional)}` : "struct";
}

/**
 * @param {string} type
 * @param {unknown} value
 * @returns {Field['syntax']}
 */
function syntaxOf(type, value) {
  if (type !== "string" && type !== "entity") return "scalar";
  // A text box would drop line breaks, and cannot hold bytes that are not UTF-8.
  return typeof value === "string" && !/\p{Cc}/u.test(value) ? "text" : "json";
}

/**
 * @param {string} type
 * @param {unknown} value
 */
export function shortText(type, value) {
  if (type.startsWith("float") && typeof value === "number" && !Number.isInteger(value)) {
    const size = Math.abs(value);
    return size < 1e-3 ? value.toExponential(3) : value.toFixed(size < 1e4 ? 4 : 2);
  }
  const text = type === "" || type === "string" ? toJson(value) : String(signed(value));
  return text.length > MOST_CHARACTERS_SHOWN ? `${text.slice(0, MOST_CHARACTERS_SHOWN)}…` : text;
}

/**
 * JavaScript would print negative zero without its sign.
 * @param {unknown} value
 */
function signed(value) {
  return Object.is(value, -0) ? "-0.0" : value;
}

/** @param {unknown} value */
function toJson(value) {
  return JSON.stringify(value, (_, item) => signed(item));
}

/**
 * The whole value, to start an edit from.
 * @param {Field} field
 */
export function editableText({ value, syntax }) {
  return syntax === "json" ? toJson(value) : String(signed(value));
}

/**
 * What was typed, as JSON. It never becomes a JavaScript number, which would round those beyond 2^53.
 * @param {Field} field
 * @param {string} typed
 * @throws {SyntaxError} If it has to be JSON and is not.
 */
export function typedJson({ syntax }, typed) {
  if (syntax === "text") return JSON.stringify(typed);
  // Anything else goes in quotes, and the server says whether it fits.
  if (syntax === "scalar")
    return JSON_SCALAR.test(typed.trim()) ? typed.trim() : JSON.stringify(typed.trim());
  JSON.parse(typed);
  return typed;
}
