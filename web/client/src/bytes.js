/** The server has sent what the protocol does not allow. It ends the connection, and is its reason. */
export class ProtocolError extends Error {}

const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

/** @param {string} text */
export const utf8 = (text) => encoder.encode(text);
/** @param {Uint8Array} bytes */
export const textOf = (bytes) => decoder.decode(bytes);

/** @param {Uint8Array} bytes */
export const viewOf = (bytes) => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

/**
 * The number with these low bits that is nearest to `near`.
 * @param {number} low
 * @param {number} bits 1 to 32
 * @param {number} near
 */
export const widen = (low, bits, near) => near + (((low - (near | 0)) << (32 - bits)) >> (32 - bits));

export class ByteReader {
  #bytes;
  #view;
  #offset = 0;

  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.#bytes = bytes;
    this.#view = viewOf(bytes);
  }

  get remaining() {
    return this.#bytes.length - this.#offset;
  }

  /** @param {number} size */
  #skip(size) {
    if (size > this.remaining) throw new ProtocolError("damaged data: it ends too early");
    return (this.#offset += size) - size;
  }

  /** @param {number} size */
  raw(size) {
    return this.#bytes.subarray(this.#skip(size), this.#offset);
  }

  rest() {
    return this.raw(this.remaining);
  }

  /** @param {number} size 1 to 6 bytes */
  unsigned(size) {
    const start = this.#skip(size);
    let value = 0;
    for (let index = size - 1; index >= 0; --index) value = value * 256 + this.#bytes[start + index];
    return value;
  }

  u8() {
    return this.unsigned(1);
  }

  u64() {
    return this.#view.getBigUint64(this.#skip(8), true);
  }

  f32() {
    return this.#view.getFloat32(this.#skip(4), true);
  }

  f64() {
    return this.#view.getFloat64(this.#skip(8), true);
  }

  count() {
    for (let value = 0, place = 0; place < 10; ++place) {
      const byte = this.u8();
      value += (byte & 0x7f) * 128 ** place;
      if (byte < 0x80) return value;
    }
    throw new ProtocolError("damaged data: a count has over 10 bytes");
  }

  /** A count of things that each take a byte or more. */
  length() {
    const length = this.count();
    if (length > this.remaining) throw new ProtocolError("damaged data: a length is more than what follows");
    return length;
  }

  counted() {
    return this.raw(this.length());
  }
}

export class ByteWriter {
  #bytes = new Uint8Array(64);
  size = 0;

  get bytes() {
    return this.#bytes.subarray(0, this.size);
  }

  /** @param {number} size */
  #extend(size) {
    if (this.size + size > this.#bytes.length) {
      const former = this.bytes;
      this.#bytes = new Uint8Array(2 * (this.size + size));
      this.#bytes.set(former);
    }
    return (this.size += size) - size;
  }

  /** @param {ArrayLike<number>} bytes */
  raw(bytes) {
    const start = this.#extend(bytes.length);
    this.#bytes.set(bytes, start);
    return this;
  }

  /**
   * Writes its low bytes, in two's complement.
   * @param {number} value
   * @param {number} size 1 to 6 bytes
   */
  integer(value, size) {
    const start = this.#extend(size);
    for (let index = 0; index < size; ++index) this.#bytes[start + index] = Math.floor(value / 256 ** index);
    return this;
  }

  /** @param {number} value */
  u8(value) {
    return this.integer(value, 1);
  }

  /** @param {bigint} value */
  u64(value) {
    const start = this.#extend(8);
    viewOf(this.#bytes).setBigUint64(start, value, true);
    return this;
  }

  /**
   * @param {number} value
   * @param {number} size 4 or 8 bytes
   */
  float(value, size) {
    const start = this.#extend(size);
    viewOf(this.#bytes)[size === 4 ? "setFloat32" : "setFloat64"](start, value, true);
    return this;
  }

  /** @param {number} value */
  count(value) {
    for (; value >= 0x80; value = Math.floor(value / 128)) this.u8(0x80 + (value % 128));
    return this.u8(value);
  }

  /** @param {Uint8Array} bytes */
  counted(bytes) {
    return this.count(bytes.length).raw(bytes);
  }
}
