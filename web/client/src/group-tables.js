import { ProtocolError } from "./bytes.js";

/** @import { BitReader } from "./bits.js" */

const maxGroups = 1024;
const maxGroupSize = 1024;

/** The handle of each member of each group, for reading packed runs. */
export class GroupTables {
  /**
   * By group × `maxGroupSize` + index.
   * @type {Map<number, {tick: number, handle: number}>}
   */
  #members = new Map();

  /**
   * @param {BitReader} reader After the run's header.
   * @param {number} handleBits
   * @param {number} tick
   * @param {(handle: number | undefined) => void} readValues It gets no handle for an index that has been reassigned since.
   */
  readPackedRun(reader, handleBits, tick, readValues) {
    const group = reader.gamma() - 1;
    const first = reader.gamma() - 1;
    const end = first + reader.gamma();
    if (group >= maxGroups || end > maxGroupSize)
      throw new ProtocolError("damaged data: there is no such roster or seat");
    for (let index = first; index < end; ++index) {
      const key = group * maxGroupSize + index;
      const known = this.#members.get(key);
      const isKnown = reader.bits(1) === 1;
      if (isKnown) {
        readValues(known && known.tick < tick ? known.handle : undefined);
      } else if (reader.bits(1) === 1) {
        const handle = reader.bits(handleBits);
        if (tick > (known?.tick ?? 0)) this.#members.set(key, { tick, handle });
        readValues(handle);
      }
    }
  }
}
