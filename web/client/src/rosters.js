import { ProtocolError } from "./bytes.js";

/** @import { BitReader } from "./bits.js" */

const maxRosters = 1024;
const maxSeats = 1024;

/** The handles that the seats of a gateway's rolls stand for. */
export class Rosters {
  /**
   * By roster × `maxSeats` + seat.
   * @type {Map<number, {tick: number, handle: number}>}
   */
  #seats = new Map();

  /**
   * @param {BitReader} reader After the roll's forms.
   * @param {number} handleBits
   * @param {number} tick
   * @param {(handle: number | undefined) => void} readValues It gets no handle for a seat that has changed hands since.
   */
  readRoll(reader, handleBits, tick, readValues) {
    const roster = reader.gamma() - 1;
    const first = reader.gamma() - 1;
    const end = first + reader.gamma();
    if (roster >= maxRosters || end > maxSeats) throw new ProtocolError("damaged data: there is no such roster or seat");
    for (let seat = first; seat < end; ++seat) {
      const key = roster * maxSeats + seat;
      const known = this.#seats.get(key);
      const isKnown = reader.bits(1) === 1;
      if (isKnown) {
        readValues(known && known.tick < tick ? known.handle : undefined);
      } else if (reader.bits(1) === 1) {
        const handle = reader.bits(handleBits);
        if (tick > (known?.tick ?? 0)) this.#seats.set(key, { tick, handle });
        readValues(handle);
      }
    }
  }
}
