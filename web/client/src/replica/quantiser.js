// One number, or one quaternion, as state sections hold it.

import { ProtocolError, widen } from "../bytes.js";
import { clamp, nearest, shortestOffset, widthOf } from "../numbers.js";
import { exact } from "../schema.js";
import { idText, recordOf } from "../values.js";

/** @import { BitReader } from "./bits.js" */
/** @import { Shape } from "../schema.js" */

/**
 * BigInt is slow, so only a word of over 32 bits is one. A quantised word is a signed number all the same, since
 * the server holds it within 2^53.
 * @typedef {number | bigint} Bits
 */

const fullTurn = 2 * Math.PI;
const scratch = new DataView(new ArrayBuffer(8));

/**
 * The sizes of its numbers, or none if it holds anything but floats.
 * @param {Shape} shape
 * @returns {number[]}
 */
function floatsIn({ kind, size, inner }) {
  if (kind === "float") return [size];
  if (kind === "array") return size <= 4 && inner[0].kind === "float" ? Array(size).fill(inner[0].size) : [];
  const fields = kind === "record" ? inner.map(floatsIn) : [];
  return fields.some((sizes) => sizes.length === 0) ? [] : fields.flat();
}

/** @type {(holds: boolean, shape: Shape) => void} */
function requirePacking(holds, { name, packing }) {
  if (!holds) throw new ProtocolError(`the ${packing.kind} packing of the field '${name}' makes no sense`);
}

/** @param {Shape} shape */
function bitsOf(shape) {
  const { kind, bits, step, min, max } = shape.packing;
  if (kind === "exact") return shape.kind === "bool" ? 1 : 8 * shape.size;
  if (kind === "quantised") {
    requirePacking(step > 0 && step < Infinity, shape);
    return 64;
  }
  if (kind === "ranged") {
    const steps = nearest((max - min) / step);
    requirePacking(step > 0 && steps >= 1 && steps <= 2 ** 53, shape);
    return widthOf(steps);
  }
  requirePacking(kind === "angle" && shape.kind === "float" && bits >= 2 && bits <= 32, shape);
  return bits;
}

class NumberQuantiser {
  #kind;
  #size;
  #packing;
  #bits;
  #lengthBits;
  #isQuantised;
  #hasLength;
  /** In radians, or 0 if it is no angle. */
  #angleStep;

  /** @param {Shape} shape */
  constructor(shape) {
    const { kind, size } = shape;
    this.#kind = kind;
    this.#size = size;
    this.#packing = kind === "bool" || kind === "id" ? exact : shape.packing;
    this.#bits = bitsOf({ ...shape, packing: this.#packing });
    this.#angleStep = this.#packing.kind === "angle" ? fullTurn / 2 ** this.#bits : 0;
    this.#lengthBits = widthOf(this.#bits - 1);
    this.#isQuantised = this.#packing.kind === "quantised";
    this.#hasLength =
      this.#isQuantised || (this.#packing === exact && size > 2 && (kind === "signed" || kind === "unsigned"));
    /** The bits that tell a delta's width; none if it has no deltas. */
    this.widthBits = this.#bits > 4 && kind !== "id" ? this.#lengthBits : 0;
  }

  /**
   * @param {BitReader} reader
   * @returns {Bits}
   */
  read(reader) {
    if (!this.#hasLength) return this.#bits <= 32 ? reader.bits(this.#bits) : reader.bigBits(this.#bits);
    const length = reader.bits(this.#lengthBits) + 1;
    const isSigned = this.#isQuantised || this.#kind === "signed";
    if (length <= 32 && (this.#bits <= 32 || this.#isQuantised)) {
      const small = reader.bits(length);
      return this.#wrap(isSigned ? (small >>> 1) ^ -(small & 1) : small);
    }
    const small = reader.bigBits(length);
    return this.#wrapBig(isSigned ? (small >> 1n) ^ -(small & 1n) : small);
  }

  /**
   * @param {BitReader} reader
   * @param {number} wanted Its width, unless the word has fewer bits
   * @param {Bits} latest
   * @returns {Bits}
   */
  readDelta(reader, wanted, latest) {
    const width = Math.min(wanted, this.#bits);
    if (typeof latest === "number" && width <= 32) return this.#wrap(widen(reader.bits(width), width, latest));
    return this.#wrapBig(BigInt(latest) + BigInt.asIntN(width, reader.bigBits(width) - BigInt(latest)));
  }

  /**
   * @param {Bits} word
   * @returns {unknown}
   */
  value(word) {
    if (this.#kind === "float") return this.#narrowed(this.#real(word));
    if (this.#packing !== exact) return this.#rounded(this.#real(word));
    if (this.#kind === "bool") return word !== 0;
    if (this.#kind === "id") return idText(BigInt(word));
    if (this.#kind === "unsigned") return word;
    return typeof word === "bigint" ? BigInt.asIntN(64, word) : widen(word, this.#bits, 0);
  }

  /**
   * Floats glide, and all else steps.
   * @param {Bits} from
   * @param {Bits} to
   * @param {number} share
   */
  between(from, to, share) {
    if (this.#angleStep !== 0) return this.#angleBetween(Number(from), Number(to), share);
    if (from === to || this.#kind !== "float") return this.value(from);
    const start = this.#real(from);
    const offset = this.#real(to) - start;
    return this.#narrowed(Number.isFinite(offset) ? start + offset * share : start);
  }

  /** @type {(from: number, to: number, share: number) => number} */
  #angleBetween(from, to, share) {
    const start = this.#angle(from);
    return this.#narrowed(shortestOffset(start + share * shortestOffset(this.#angle(to) - start, fullTurn), fullTurn));
  }

  /** @param {number} word */
  #angle(word) {
    return widen(word, this.#bits, 0) * this.#angleStep;
  }

  /** @param {number} word */
  #wrap(word) {
    return this.#isQuantised ? word : (word << (32 - this.#bits)) >>> (32 - this.#bits);
  }

  /** @param {bigint} word */
  #wrapBig(word) {
    return this.#isQuantised ? Number(BigInt.asIntN(64, word)) : BigInt.asUintN(this.#bits, word);
  }

  /**
   * Of a float, or of any number that is packed.
   * @param {Bits} word
   */
  #real(word) {
    const { kind, step, min, max } = this.#packing;
    if (kind === "quantised") return Number(word) * step;
    if (kind === "ranged") return Math.min(min + Number(word) * step, max);
    if (kind === "angle") return this.#angle(Number(word));
    if (typeof word === "bigint") {
      scratch.setBigUint64(0, word);
      return scratch.getFloat64(0);
    }
    scratch.setUint32(0, word);
    return scratch.getFloat32(0);
  }

  /** @param {number} real */
  #narrowed(real) {
    return this.#size === 4 ? Math.fround(real) : real;
  }

  /** @param {number} real */
  #rounded(real) {
    const isSigned = this.#kind === "signed";
    const beyond = 2 ** (8 * this.#size - (isSigned ? 1 : 0));
    const held = Math.trunc(clamp(nearest(real), isSigned ? -beyond : 0, beyond * (1 - 2 ** -53))) || 0;
    return this.#size === 8 ? BigInt(held) : held;
  }
}

class QuaternionQuantiser {
  #shape;
  #bits;

  /** @param {Shape} shape */
  constructor(shape) {
    this.#shape = shape;
    this.#bits = shape.packing.bits;
    requirePacking(this.#bits >= 2 && this.#bits <= 20, shape);
  }

  /** @param {BitReader} reader */
  read(reader) {
    return reader.bigBits(2 + 3 * this.#bits);
  }

  /** @param {bigint} word */
  value(word) {
    return this.#shaped(this.#shape, this.#numbers(word));
  }

  /**
   * @param {bigint} from
   * @param {bigint} to
   * @param {number} share
   */
  between(from, to, share) {
    if (from === to) return this.value(from);
    const [start, end] = [this.#numbers(from), this.#numbers(to)];
    const alike = start.reduce((sum, number, index) => sum + number * end[index], 0);
    const mixed = start.map((number, index) => number * (1 - share) + end[index] * (alike < 0 ? -share : share));
    const length = Math.hypot(...mixed);
    return this.#shaped(
      this.#shape,
      mixed.map((number) => number / length),
    );
  }

  /** @param {bigint} word */
  #numbers(word) {
    const half = 2 ** (this.#bits - 1) - 1;
    const numbers = [0, 1, 2].map((index) => {
      const level = Number(BigInt.asUintN(this.#bits, word >> BigInt(2 + index * this.#bits)));
      return ((level - half) / half) * (1 / Math.SQRT2);
    });
    const rest = numbers.reduce((left, number) => left - number * number, 1);
    numbers.splice(Number(word & 3n), 0, Math.sqrt(Math.max(rest, 0)));
    return numbers;
  }

  /**
   * @param {Shape} shape
   * @param {number[]} numbers Are used up
   * @returns {unknown}
   */
  #shaped(shape, numbers) {
    if (shape.kind === "record") return recordOf(shape, (field) => this.#shaped(field, numbers));
    if (shape.kind === "array") return Array.from({ length: shape.size }, () => this.#shaped(shape.inner[0], numbers));
    const number = /** @type {number} */ (numbers.shift());
    return shape.size === 4 ? Math.fround(number) : number;
  }
}

/**
 * How a leaf travels. What `read` gives is kept, and only `value` and `between` make sense of it.
 * @typedef {object} Codec
 * @property {(reader: BitReader) => any} read
 * @property {(kept: any) => unknown} value
 * @property {(from: any, to: any, share: number) => unknown} [between] Without it, only the latest is shown.
 * @property {number} [widthBits]
 * @property {(reader: BitReader, width: number, latest: any) => any} [readDelta]
 */

/**
 * Gives none for a shape that is not one word.
 * @param {Shape} shape
 * @returns {Codec | undefined}
 */
export function quantiserFor(shape) {
  if (shape.kind !== "string" && shape.kind !== "record" && shape.inner.length === 0) return new NumberQuantiser(shape);
  const sizes = shape.packing.kind === "quaternion" ? floatsIn(shape) : [];
  return sizes.length === 4 && new Set(sizes).size === 1 ? new QuaternionQuantiser(shape) : undefined;
}
