// The runs of a state section; see docs/internals/replication-format.md.

import { ProtocolError } from "../bytes.js";
import { seatBits, TileTables, vacant } from "./tile-tables.js";

/** @import { BitReader } from "./bits.js" */
/** @import { Codec } from "./quantiser.js" */
/** @import { Departure } from "../types.js" */

/**
 * How a leaf is sent.
 * @typedef {object} LeafFormat
 * @property {number} place
 * @property {Codec} codec
 * @property {number} width 0 is on its own.
 * @property {unknown} value That of the entity which is being read
 */

/** @typedef {{part: number, formats: LeafFormat[]}} SentPart */
/** @typedef {{tick: number, isWhole: boolean, interval: number, parts: SentPart[]}} RunHeader */

/**
 * @typedef {object} RunListener
 * @property {(reader: BitReader, header: RunHeader, handle: number, extraBits: number) => void} onEntity It reads what
 *   follows the handle, with each delta that many bits wider.
 * @property {(handle: number, tick: number, why: Departure) => void} onDeparture
 */

const Run = { end: 0, left: 1, destroyed: 2, whole: 3, update: 4, packed: 5 };
const runKindBits = 3;
const nearTileBits = 2;
const maxTileBits = 20;
export const widthBits = 5;

/** Works out which entities a section names, and in which format. */
export class RunReader {
  #parts;
  #listener;
  #tiles = new TileTables();
  #handleBits = 0;
  #tileBits = 0;
  /** By seat of the open tile, whether its values are left out after the changes. */
  #isSkipped = new Uint8Array(2 ** seatBits);

  /**
   * @param {Codec[][]} parts
   * @param {RunListener} listener
   */
  constructor(parts, listener) {
    this.#parts = parts;
    this.#listener = listener;
  }

  /**
   * @param {BitReader} reader After the width of a handle
   * @param {number} tick
   * @param {number} handleBits
   */
  read(reader, tick, handleBits) {
    if (handleBits === 0) throw new ProtocolError("damaged data: the handles have no width");
    this.#handleBits = handleBits;
    this.#tileBits = reader.bits(widthBits);
    if (this.#tileBits > maxTileBits) throw new ProtocolError("damaged data: there are too many tiles");
    this.#tiles.beginSection(tick);
    while (reader.remaining >= runKindBits) {
      const kind = reader.bits(runKindBits);
      if (kind === Run.end) break;
      if (kind > Run.packed) throw new ProtocolError("damaged data: there is no such kind of run");
      this.#readRun(reader, tick, kind);
    }
  }

  /**
   * @param {BitReader} reader
   * @param {number} tick
   * @param {number} kind
   */
  #readRun(reader, tick, kind) {
    const header = kind >= Run.whole ? this.#readHeader(reader, tick, kind === Run.whole) : undefined;
    if (kind === Run.packed && !header?.parts.some(({ formats }) => formats.length > 0))
      throw new ProtocolError("damaged data: a packed run sends no leaf");
    const why = kind === Run.left ? "leftView" : "destroyed";
    /** @type {number | undefined} */
    let tile;
    do {
      if (!header) this.#listener.onDeparture(reader.bits(this.#handleBits), tick, why);
      else if (kind === Run.packed) this.#readTile(reader, header, (tile = this.#readNumber(reader, tile)));
      else this.#listener.onEntity(reader, header, reader.bits(this.#handleBits), 0);
    } while (reader.bits(1) === 1);
  }

  /**
   * @param {BitReader} reader
   * @param {number} tick
   * @param {boolean} isWhole
   * @returns {RunHeader}
   */
  #readHeader(reader, tick, isWhole) {
    const interval = reader.gamma();
    /** @type {SentPart[]} */
    const parts = [];
    for (let part = 0; part < this.#parts.length; ++part) if (reader.bits(1) === 1) parts.push({ part, formats: [] });
    let last = { size: 0, width: 0 };
    /** @param {number} size */
    const readWidth = (size) => {
      if (size !== last.size || reader.bits(1) === 0) last = { size, width: reader.bits(size) };
      return last.width;
    };
    for (const { part, formats } of parts) {
      this.#parts[part].forEach((codec, place) => {
        if (!isWhole && reader.bits(1) === 0) return;
        const width = isWhole || !codec.widthBits ? 0 : readWidth(codec.widthBits);
        formats.push({ place, codec, width, value: null });
      });
    }
    return { tick, isWhole, interval, parts };
  }

  /**
   * @param {BitReader} reader
   * @param {number | undefined} before Of the run's last tile
   */
  #readNumber(reader, before) {
    if (before === undefined || reader.bits(1) === 0) return reader.bits(this.#tileBits);
    return ((before >> nearTileBits) << nearTileBits) | reader.bits(nearTileBits);
  }

  /**
   * @param {BitReader} reader
   * @param {RunHeader} header
   * @param {number} number
   */
  #readTile(reader, header, number) {
    const seats = this.#tiles.open(number);
    const isSkipped = this.#isSkipped.fill(0);
    if (reader.bits(1) === 1) {
      this.#readChanges(reader, header, seats);
      const sendsAll = reader.bits(1) === 1;
      for (let seat = 0; !sendsAll && seat < seats.length; ++seat)
        if (seats[seat] !== vacant && !isSkipped[seat]) isSkipped[seat] = 1 - reader.bits(1);
    }
    for (let seat = 0; seat < seats.length; ++seat)
      if (seats[seat] !== vacant && !isSkipped[seat]) this.#listener.onEntity(reader, header, seats[seat], 0);
  }

  /**
   * @param {BitReader} reader
   * @param {RunHeader} header
   * @param {readonly number[]} seats
   */
  #readChanges(reader, header, seats) {
    if (reader.bits(1) === 1) for (const seat of seats.keys()) this.#tiles.set(seat, vacant);
    while (reader.bits(1) === 1) {
      const seat = reader.bits(seatBits);
      const handle = reader.bits(1) === 1 ? reader.bits(this.#handleBits) : vacant;
      this.#tiles.set(seat, handle);
      this.#isSkipped[seat] = 1;
      if (handle !== vacant) this.#listener.onEntity(reader, header, handle, reader.gamma() - 1);
    }
  }
}
