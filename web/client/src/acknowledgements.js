// Which packets each side of a link has had.

import { ByteWriter, ProtocolError, widen } from "./bytes.js";

/** @import { ByteReader } from "./bytes.js" */
/** @import { Segment } from "./outgoing.js" */

const windowSize = 1024;
const unknownDelay = 255;
/** In the flags, it says that a byte with the size of the bits follows. */
export const longBitsMark = 7;

/** The server's packets. */
export class AckTracker {
  /** One past the newest number. */
  end = 0;
  /** The server has had the acknowledgement of all below it. */
  confirmed = 0;
  #newestArrivedAt = 0;
  /** Each accepted number, in its place modulo the size. */
  #accepted = new Float64Array(windowSize).fill(-1);

  /**
   * Returns whether the packet is the newest.
   * @param {number} lowBits
   * @param {number} now
   */
  admit(lowBits, now) {
    const number = widen(lowBits, 16, this.end);
    if (number < this.end) return false;
    this.end = number + 1;
    this.#newestArrivedAt = now;
    return true;
  }

  acceptNewest() {
    this.#accepted[(this.end - 1) % windowSize] = this.end - 1;
  }

  /**
   * The header's fields that tell of them, and the low bits of its flags.
   * @param {number} now
   */
  acknowledgement(now) {
    const bits = new Uint8Array(Math.ceil(Math.min(this.end - this.confirmed, windowSize) / 8));
    for (let age = 0; age < Math.min(8 * bits.length, this.end); ++age) {
      const number = this.end - 1 - age;
      if (this.#accepted[number % windowSize] === number) bits[age >> 3] |= 1 << (age & 7);
    }
    const fields = new ByteWriter();
    if (bits.length > 0) fields.integer(this.end - 1, 2).u8(Math.min(1000 * (now - this.#newestArrivedAt), unknownDelay));
    if (bits.length >= longBitsMark) fields.u8(bits.length);
    return { fields: fields.raw(bits).bytes, mark: Math.min(bits.length, longBitsMark) };
  }
}

/**
 * @typedef {object} SentPacket
 * @property {number} time
 * @property {boolean} isAckEliciting
 * @property {number} ackedUpTo `AckTracker.end` when it was sent
 * @property {Segment} [segment]
 */

/** The client's packets that are neither acknowledged nor lost yet. */
export class InFlightPackets {
  nextNumber = 0;
  /** How many of them must be answered. */
  unanswered = 0;
  /** In seconds. */
  roundTrip = 0;
  jitter = 0;
  loss = 0;
  /** @type {SentPacket[]} */
  #packets = [];
  #isMeasured = false;
  #onSettled;

  /** @param {(packet: SentPacket, hasArrived: boolean) => void} onSettled */
  constructor(onSettled) {
    this.#onSettled = onSettled;
  }

  /** @param {SentPacket} packet */
  add(packet) {
    this.#packets.push(packet);
    ++this.nextNumber;
    if (packet.isAckEliciting) ++this.unanswered;
    if (this.#packets.length > windowSize) this.#settleOldest(false);
  }

  /**
   * The stream keeps its order, so a packet that the server has passed without accepting it is lost.
   * @param {ByteReader} header
   * @param {number} mark
   * @param {number} now
   */
  readAcknowledgement(header, mark, now) {
    const behind = (this.nextNumber - 1 - header.unsigned(2)) & 0xffff;
    const delay = header.u8();
    const bits = header.raw(mark === longBitsMark ? header.u8() : mark);
    if (behind >= this.nextNumber) throw new ProtocolError("an acknowledgement names a packet that was never sent");
    const passed = this.#packets.length - behind;
    if (passed > 0 && delay !== unknownDelay) this.#measure(now - this.#packets[passed - 1].time - delay / 1000);
    for (let age = passed - 1; age >= 0; --age) this.#settleOldest((((bits[age >> 3] ?? 0) >> (age & 7)) & 1) === 1);
  }

  /** @param {boolean} hasArrived */
  #settleOldest(hasArrived) {
    const packet = /** @type {SentPacket} */ (this.#packets.shift());
    if (packet.isAckEliciting) {
      --this.unanswered;
      this.loss += ((hasArrived ? 0 : 1) - this.loss) / 64;
    }
    this.#onSettled(packet, hasArrived);
  }

  /**
   * With the gains of RFC 6298.
   * @param {number} seconds
   */
  #measure(seconds) {
    const sample = Math.max(seconds, 0);
    if (!this.#isMeasured) this.roundTrip = sample;
    this.#isMeasured = true;
    this.jitter += (Math.abs(sample - this.roundTrip) - this.jitter) / 4;
    this.roundTrip += (sample - this.roundTrip) / 8;
  }
}
