// ChaCha20-Poly1305 (RFC 8439). WebCrypto lacks it, and an npm library would make the C++ build need Node.

import { viewOf } from "./bytes.js";

const tagSize = 16;
const prime = (1n << 130n) - 5n;
const clampMask = 0x0ffffffc0ffffffc0ffffffc0fffffffn;

/**
 * @param {Int32Array} x
 * @param {number} a
 * @param {number} b
 * @param {number} c
 * @param {number} d
 */
function quarterRound(x, a, b, c, d) {
  x[d] = rotate(x[d] ^ (x[a] += x[b]), 16);
  x[b] = rotate(x[b] ^ (x[c] += x[d]), 12);
  x[d] = rotate(x[d] ^ (x[a] += x[b]), 8);
  x[b] = rotate(x[b] ^ (x[c] += x[d]), 7);
}

/** @type {(word: number, by: number) => number} */
const rotate = (word, by) => (word << by) | (word >>> (32 - by));

/** @type {(view: DataView, offset: number) => bigint} */
const read128 = (view, offset) => view.getBigUint64(offset, true) | (view.getBigUint64(offset + 8, true) << 64n);

/** @param {number} size */
const padded = (size) => 16 * Math.ceil(size / 16);

/**
 * BigInt does not take constant time. Timing could teach a forger only about the key of one packet, and the first
 * forgery ends the connection.
 * @param {DataView} key
 * @param {Uint8Array} associated
 * @param {Uint8Array} encrypted
 */
function poly1305(key, associated, encrypted) {
  const message = new Uint8Array(padded(associated.length) + padded(encrypted.length) + 16);
  message.set(associated);
  message.set(encrypted, padded(associated.length));
  const view = viewOf(message);
  view.setUint32(message.length - 16, associated.length, true);
  view.setUint32(message.length - 8, encrypted.length, true);

  const factor = read128(key, 0) & clampMask;
  let sum = 0n;
  for (let offset = 0; offset < message.length; offset += 16) {
    sum = ((sum + (read128(view, offset) | (1n << 128n))) * factor) % prime;
  }
  return BigInt.asUintN(128, sum + read128(key, 16));
}

/** One direction's key. A nonce is four zero bytes and the packet's sequence number. */
export class Cipher {
  #input = new Int32Array(16);
  #mixed = new Int32Array(16);
  #block = new DataView(new ArrayBuffer(64));

  /** @param {Uint8Array} key 32 bytes */
  constructor(key) {
    this.#input.set([0x61707865, 0x3320646e, 0x79622d32, 0x6b206574]);
    for (let word = 0; word < 8; ++word) this.#input[4 + word] = viewOf(key).getInt32(4 * word, true);
  }

  /**
   * @param {bigint} sequence
   * @param {Uint8Array} associated
   * @param {Uint8Array} body
   */
  seal(sequence, associated, body) {
    this.#setNonce(sequence);
    const sealed = new Uint8Array(body.length + tagSize);
    this.#mask(body, sealed);
    const tag = poly1305(this.#keyStream(0), associated, sealed.subarray(0, body.length));
    viewOf(sealed).setBigUint64(body.length, tag, true);
    viewOf(sealed).setBigUint64(body.length + 8, tag >> 64n, true);
    return sealed;
  }

  /**
   * Gives null if anything was changed.
   * @param {bigint} sequence
   * @param {Uint8Array} associated
   * @param {Uint8Array} sealed
   */
  open(sequence, associated, sealed) {
    if (sealed.length < tagSize) return null;
    this.#setNonce(sequence);
    const encrypted = sealed.subarray(0, -tagSize);
    if (poly1305(this.#keyStream(0), associated, encrypted) !== read128(viewOf(sealed), encrypted.length)) return null;
    const body = new Uint8Array(encrypted.length);
    this.#mask(encrypted, body);
    return body;
  }

  /** @param {bigint} sequence */
  #setNonce(sequence) {
    this.#input[14] = Number(sequence & 0xffffffffn);
    this.#input[15] = Number(sequence >> 32n);
  }

  /**
   * @param {Uint8Array} from
   * @param {Uint8Array} to
   */
  #mask(from, to) {
    for (let index = 0; index < from.length; ++index) {
      if (index % 64 === 0) this.#keyStream(1 + index / 64);
      to[index] = from[index] ^ this.#block.getUint8(index % 64);
    }
  }

  /** @param {number} counter */
  #keyStream(counter) {
    const x = this.#mixed;
    this.#input[12] = counter;
    x.set(this.#input);
    for (let round = 0; round < 10; ++round) {
      for (let i = 0; i < 4; ++i) quarterRound(x, i, 4 + i, 8 + i, 12 + i);
      for (let i = 0; i < 4; ++i) quarterRound(x, i, 4 + ((i + 1) & 3), 8 + ((i + 2) & 3), 12 + ((i + 3) & 3));
    }
    for (let word = 0; word < 16; ++word) this.#block.setInt32(4 * word, x[word] + this.#input[word], true);
    return this.#block;
  }
}
