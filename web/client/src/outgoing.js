// The sending ends of the link's two channels.

import { ByteWriter } from "./bytes.js";
import { fragmentMark, fragmentSize, maxMessage } from "./incoming.js";

export const maxSendQueue = 2 * maxMessage;
const streamWindow = 256 * 1024;
const maxSegmentSize = 1024;
const maxSegmentHead = 3 + 2;
const staleSeconds = 1;

/** @typedef {{offset: number, bytes: Uint8Array}} Segment */

/** @param {Uint8Array} message */
const frameOf = (message) => new ByteWriter().count(2 * message.length).raw(message).bytes;

export class ReliableSender {
  /** Bytes that are not acknowledged yet. */
  queued = 0;
  /** @type {Uint8Array[]} */
  #unsent = [];
  #nextOffset = 0;
  /** @type {Set<Segment>} Those that were sent and are not acknowledged, oldest first. */
  #open = new Set();
  /** @type {Segment[]} */
  #lost = [];

  /** @param {Uint8Array} message */
  push(message) {
    const frame = frameOf(message);
    this.#unsent.push(frame);
    this.queued += frame.length;
  }

  /**
   * Writes the next segment, if there is one.
   * @param {ByteWriter} packet
   */
  writeSegment(packet) {
    const segment = this.#lost.shift() ?? this.#cut();
    if (segment) packet.integer(segment.offset, 3).counted(segment.bytes);
    return segment;
  }

  /**
   * @param {Segment} segment
   * @param {boolean} hasArrived
   */
  settle(segment, hasArrived) {
    if (hasArrived) {
      this.#open.delete(segment);
      this.queued -= segment.bytes.length;
    } else {
      this.#lost.push(segment);
    }
  }

  #cut() {
    const [oldest] = this.#open;
    const isWindowFull = oldest && this.#nextOffset + maxSegmentSize > oldest.offset + streamWindow;
    if (this.#unsent.length === 0 || isWindowFull) return undefined;
    const writer = new ByteWriter();
    while (this.#unsent.length > 0 && writer.size < maxSegmentSize - maxSegmentHead) {
      const room = maxSegmentSize - maxSegmentHead - writer.size;
      const [frame] = this.#unsent;
      writer.raw(frame.subarray(0, room));
      if (frame.length > room) this.#unsent[0] = frame.subarray(room);
      else this.#unsent.shift();
    }
    const segment = { offset: this.#nextOffset, bytes: writer.bytes };
    this.#nextOffset += writer.size;
    this.#open.add(segment);
    return segment;
  }
}

export class UnreliableSender {
  /** @type {{bytes: Uint8Array, since: number}[]} */
  #items = [];
  #queued = 0;
  #nextId = 0;

  /**
   * Drops it if the queue is full.
   * @param {Uint8Array} message
   * @param {number} now
   */
  push(message, now) {
    const frame = frameOf(message);
    if (this.#queued + frame.length > maxSendQueue) return;
    for (const bytes of frame.length <= fragmentSize ? [frame] : this.#fragments(frame)) {
      this.#items.push({ bytes, since: now });
      this.#queued += bytes.length;
    }
  }

  /**
   * Writes as many items as fit, and returns whether there were any.
   * @param {ByteWriter} packet
   * @param {number} room
   * @param {number} now
   */
  writeItems(packet, room, now) {
    const items = new ByteWriter();
    let count = 0;
    while (count < 255 && this.#items.length > 0 && items.size + this.#items[0].bytes.length < room) {
      const [{ bytes, since }] = this.#items;
      this.#items.shift();
      this.#queued -= bytes.length;
      if (now - since > staleSeconds) continue;
      items.raw(bytes);
      ++count;
    }
    if (count > 0) packet.u8(count).raw(items.bytes);
    return count > 0;
  }

  /** @param {Uint8Array} frame */
  *#fragments(frame) {
    const id = this.#nextId++;
    for (let index = 0; index * fragmentSize < frame.length; ++index) {
      const head = new ByteWriter().u8(fragmentMark).integer(id, 2).count(frame.length).count(index);
      yield head.raw(frame.subarray(index * fragmentSize, (index + 1) * fragmentSize)).bytes;
    }
  }
}
