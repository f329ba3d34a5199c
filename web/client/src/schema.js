// The types that a server describes in its welcome; see docs/internals/replication-format.md.

import { ProtocolError, textOf } from "./bytes.js";

/** @import { ByteReader } from "./bytes.js" */

const kinds = /** @type {const} */ ([
  "bool",
  "signed",
  "unsigned",
  "float",
  "id",
  "string",
  "array",
  "list",
  "optional",
  "record",
]);
const packingKinds = /** @type {const} */ (["exact", "quantised", "ranged", "angle", "quaternion"]);
export const Audience = { everyone: 0, owner: 1, nobody: 2 };

/** @typedef {{kind: typeof packingKinds[number], bits: number, step: number, min: number, max: number}} Packing */

/**
 * @typedef {object} Shape
 * @property {typeof kinds[number]} kind
 * @property {string} name
 * @property {number} size
 * @property {Packing} packing With what it inherits
 * @property {number} audience The same
 * @property {Shape[]} inner
 */

/** @typedef {{name: string, shape: Shape, initial: Uint8Array, isReliable: boolean, maxBytes: number}} Type */
/** @typedef {{components: Type[], fromClients: Type[], toClients: Type[]}} Schema */

const maxTypes = 256;
const maxDepth = 32;
const maxShapes = 4096;
const maxArray = 65536;
/** @type {Packing} */
export const exact = { kind: "exact", bits: 0, step: 0, min: 0, max: 0 };

/**
 * Whether it takes no bytes, so that a list of it could be of any length.
 * @param {Shape} shape
 * @returns {boolean}
 */
const takesNoBytes = ({ kind, size, inner }) =>
  kind === "array" ? size === 0 : kind === "record" && inner.every(takesNoBytes);

/** @param {Shape} shape */
function isSound({ kind, name, size, packing, audience, inner }) {
  // A field of that name would set the prototype of its record.
  if (!kind || !packing.kind || audience > Audience.nobody || name === "__proto__") return false;
  if (kind === "record") return true;
  if (kind === "optional") return inner.length === 1;
  if (kind === "array" || kind === "list") return inner.length === 1 && size <= maxArray && !takesNoBytes(inner[0]);
  const sizes = { bool: [1], signed: [1, 2, 4, 8], unsigned: [1, 2, 4, 8], float: [4, 8], id: [8], string: [size] };
  return inner.length === 0 && sizes[kind].includes(size);
}

/** @param {ByteReader} reader */
function readTypeShape(reader) {
  let shapes = 0;
  /** @type {(outer: {packing: Packing, audience: number}, depth: number) => Shape} */
  const read = ({ packing, audience }, depth) => {
    if (depth > maxDepth || ++shapes > maxShapes) {
      throw new ProtocolError(`a type has over ${maxShapes} fields, or nests over ${maxDepth} deep`);
    }
    /** @type {Shape} */
    const shape = {
      kind: kinds[reader.u8()],
      name: textOf(reader.counted()),
      size: reader.count(),
      packing,
      audience,
      inner: [],
    };
    if (reader.u8() !== 0) {
      const kind = packingKinds[reader.u8()];
      shape.audience = Math.max(audience, reader.u8());
      const own = { kind, bits: reader.u8(), step: reader.f64(), min: reader.f64(), max: reader.f64() };
      if (kind !== "exact") shape.packing = own;
    }
    for (let left = reader.length(); left > 0; --left) shape.inner.push(read(shape, depth + 1));
    if (!isSound(shape)) throw new ProtocolError(`the schema's field '${shape.name}' makes no sense`);
    return shape;
  };
  return read({ packing: exact, audience: Audience.everyone }, 0);
}

/**
 * @param {ByteReader} reader
 * @returns {Type[]}
 */
function readTypes(reader) {
  const length = reader.length();
  if (length > maxTypes) throw new ProtocolError(`there are ${length} types of one kind; ${maxTypes} is the most`);
  return Array.from({ length }, () => ({
    name: textOf(reader.counted()),
    shape: readTypeShape(reader),
    initial: reader.counted(),
    isReliable: reader.u8() === 0,
    maxBytes: reader.count(),
  }));
}

/** @param {Type} type */
function isPosition({ name, shape }) {
  const fields = shape.inner.map((field) => `${field.name} ${field.kind} ${field.packing.kind} ${field.audience}`);
  const expected = "x float quantised 0,y float quantised 0,z float quantised 0,teleports unsigned ranged 0";
  return name === "Position" && shape.kind === "record" && fields.join() === expected;
}

/**
 * @param {ByteReader} reader
 * @returns {Schema}
 */
export function readSchema(reader) {
  const schema = { components: readTypes(reader), fromClients: readTypes(reader), toClients: readTypes(reader) };
  if (schema.components.length === 0 || !isPosition(schema.components[0])) {
    throw new ProtocolError("the first component is not Position");
  }
  return schema;
}

/**
 * Throws an error that names the others, if there is none of that name.
 * @template {{name: string}} Named
 * @param {Named[]} types
 * @param {string} name
 * @param {string} verb What the server does with them
 */
export function findType(types, name, verb) {
  for (const type of types) if (type.name === name) return type;
  throw new TypeError(`the server ${verb} no ${name}; it has ${types.map((type) => type.name).join(", ") || "none"}`);
}
