export const seatBits = 6;
export const vacant = -1;

/** A link hands over no packet after so many others have come since one that overtook it. */
const sectionsKept = 2048;
/** It bounds the memory that a server can take. No more changes fit into that many packets. */
const maxChanges = sectionsKept * 1200;

/** @typedef {{tick: number, seats: number[]}} Tile */

/** The handle of each seat of each tile, for reading packed runs. */
export class TileTables {
  /** @type {Map<number, Tile>} */
  #tiles = new Map();
  /** @type {{section: number, tick: number, tile: Tile, seat: number, former: number}[]} The oldest first. */
  #changes = [];
  #changesKept = 0;
  #sections = 0;
  #tick = 0;
  /** @type {Tile | undefined} None while the section is not the latest of the open tile. */
  #open;
  /** @type {number[]} */
  #seats = [];

  /** @param {number} tick */
  beginSection(tick) {
    this.#tick = tick;
    const oldest = ++this.#sections - sectionsKept;
    if (this.#changes.length <= 2 * this.#changesKept) return;
    this.#changes = this.#changes.filter(({ section }) => section >= oldest).slice(-maxChanges);
    this.#changesKept = this.#changes.length;
  }

  /**
   * Gives the tile's seats as the section's sender knew the client to have them.
   * @param {number} number
   * @returns {readonly number[]}
   */
  open(number) {
    const tile = this.#tiles.get(number) ?? this.#add(number);
    this.#open = this.#tick > tile.tick ? tile : undefined;
    if (this.#open) {
      tile.tick = this.#tick;
      return (this.#seats = tile.seats);
    }
    // A WebSocket keeps the order, so this is too rare to deserve a list for each tile.
    this.#seats = tile.seats.slice();
    const later = this.#changes.filter((change) => change.tile === tile && change.tick > this.#tick);
    for (const { seat, former } of later.reverse()) this.#seats[seat] = former;
    return this.#seats;
  }

  /**
   * In the tile that is open. A section that has been overtaken changes nothing for the others.
   * @param {number} seat
   * @param {number} handle
   */
  set(seat, handle) {
    const former = this.#seats[seat];
    if (this.#open && handle !== former)
      this.#changes.push({ section: this.#sections, tick: this.#tick, tile: this.#open, seat, former });
    this.#seats[seat] = handle;
  }

  /** @param {number} number */
  #add(number) {
    const tile = { tick: 0, seats: new Array(2 ** seatBits).fill(vacant) };
    this.#tiles.set(number, tile);
    return tile;
  }
}
