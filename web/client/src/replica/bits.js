import { ProtocolError } from "../bytes.js";

/** Reads bits from the lowest of each byte. */
export class BitReader {
  #bytes;
  #place = 0;

  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.#bytes = bytes;
  }

  get remaining() {
    return 8 * this.#bytes.length - this.#place;
  }

  /**
   * @param {number} count 0 to 53
   * @returns {number}
   */
  bits(count) {
    if (count > 24) return this.bits(24) + this.bits(count - 24) * 2 ** 24;
    if (count > this.remaining) throw new ProtocolError("damaged data: a state section ends too early");
    const bytes = this.#bytes;
    const first = this.#place >> 3;
    const shift = this.#place & 7;
    let window = 0;
    for (let byte = 0; 8 * byte < shift + count; ++byte) window |= bytes[first + byte] << (8 * byte);
    this.#place += count;
    return (window >>> shift) & ((1 << count) - 1);
  }

  /** @param {number} count 0 to 64 */
  bigBits(count) {
    if (count <= 53) return BigInt(this.bits(count));
    return BigInt(this.bits(32)) | (BigInt(this.bits(count - 32)) << 32n);
  }

  gamma() {
    let zeros = 0;
    while (this.bits(1) === 0) {
      if (++zeros > 55) throw new ProtocolError("damaged data: a count has over 55 zeros");
    }
    return 2 ** zeros + this.bits(zeros);
  }

  /**
   * A number of things that each take at least so many bits.
   * @param {number} leastBits
   */
  length(leastBits) {
    const length = this.gamma() - 1;
    if (length * leastBits > this.remaining)
      throw new ProtocolError("damaged data: a length is more than what follows");
    return length;
  }
}
