// The receiving ends of the link's two channels. WebSocket keeps packets in order, so neither holds anything that
// comes early.

import { ByteReader, ByteWriter, ProtocolError, widen } from "./bytes.js";

/** The largest `ProtocolOptions::max_message`, and the header of a message. */
export const maxMessage = 512 * 1024 + 32;
export const fragmentSize = 1024;
export const fragmentMark = 1;
const maxCountSize = 10;

/** @typedef {(message: Uint8Array) => void} OnMessage */

/** @param {number} head */
function bodySize(head) {
  if (head % 2 === 1) throw new ProtocolError("a message is compressed, which none may be over WebSocket");
  if (head / 2 > maxMessage)
    throw new ProtocolError(`a message of ${head / 2} bytes is over the limit of ${maxMessage}`);
  return head / 2;
}

export class ReliableReceiver {
  /** The offset of the first byte that has not come. */
  #missing = 0;
  /** The next frame's count or, once that is read, its body, as far as it has come. */
  #partial = new ByteWriter();
  /** @type {number | null} */
  #bodySize = null;

  /**
   * Returns whether it has kept the segment.
   * @param {ByteReader} packet
   * @param {OnMessage} onMessage
   */
  readSegment(packet, onMessage) {
    const offset = widen(packet.unsigned(3), 24, this.#missing);
    const segment = packet.counted();
    if (offset < 0 || segment.length === 0)
      throw new ProtocolError("a reliable segment is empty or outside the window");
    if (offset > this.#missing) return false;
    const fresh = new ByteReader(segment.subarray(this.#missing - offset));
    this.#missing += fresh.remaining;
    while (fresh.remaining > 0) {
      if (this.#bodySize === null) {
        const byte = fresh.u8();
        this.#partial.u8(byte);
        if (byte >= 0x80 && this.#partial.size < maxCountSize) continue;
        this.#bodySize = bodySize(new ByteReader(this.#takePartial()).count());
      }
      this.#partial.raw(fresh.raw(Math.min(fresh.remaining, this.#bodySize - this.#partial.size)));
      if (this.#partial.size < this.#bodySize) break;
      this.#bodySize = null;
      onMessage(this.#takePartial());
    }
    return true;
  }

  #takePartial() {
    const { bytes } = this.#partial;
    this.#partial = new ByteWriter();
    return bytes;
  }
}

export class UnreliableReceiver {
  #id = -1;
  #frame = new ByteWriter();

  /**
   * @param {ByteReader} packet
   * @param {OnMessage} onMessage
   */
  readItems(packet, onMessage) {
    for (let left = packet.u8(); left > 0; --left) {
      const head = packet.count();
      if (head === fragmentMark) this.#readFragment(packet, onMessage);
      else onMessage(packet.raw(bodySize(head)));
    }
  }

  /**
   * @param {ByteReader} packet
   * @param {OnMessage} onMessage
   */
  #readFragment(packet, onMessage) {
    const [id, size, start] = [packet.unsigned(2), packet.count(), fragmentSize * packet.count()];
    if (start >= size || size > maxMessage + maxCountSize)
      throw new ProtocolError("a fragment lies outside its message");
    const fragment = packet.raw(Math.min(fragmentSize, size - start));
    if (start === 0) [this.#id, this.#frame] = [id, new ByteWriter()];
    if (id !== this.#id || start !== this.#frame.size) return;
    if (this.#frame.raw(fragment).size < size) return;
    const frame = new ByteReader(this.#frame.bytes);
    this.#frame = new ByteWriter();
    onMessage(frame.raw(bodySize(frame.count())));
  }
}
