/** @import { Cell } from '../server/types.js' */
/** @import { Frame } from './frame.js' */
/** @import { MapOptions } from './options.js' */
import { INK, kindColour, LOAD_RAMP, seriesColour } from "../ui/palette.js";

/** A set of components keeps its colour for as long as the page is open. @type {Map<string, string>} */
const kindColours = new Map();

/** The colours of one frame, for the canvas and the legend alike. */
export class Colouring {
  #frame;

  /**
   * @param {Frame} frame
   * @param {MapOptions} options
   */
  constructor(frame, options) {
    this.#frame = frame;
    this.isByLoad = options.cellColour.chosen.value === "Load";
    this.isByKind = options.entityColour.chosen.value === "Kind";
    const { kinds } = frame.dots;
    for (const key of kinds.map(String).sort((a, b) => a.length - b.length)) {
      if (!kindColours.has(key)) kindColours.set(key, kindColour(kindColours.size));
    }
    this.kinds = kinds.map((names) => kindColours.get(String(names)) ?? INK.label);
  }

  /** @param {Cell} cell */
  load(cell) {
    return cell.ms / this.#frame.heaviestMs || 0;
  }

  /** @param {Cell} cell */
  cell(cell) {
    return this.isByLoad ? LOAD_RAMP.colour(this.load(cell)) : seriesColour(cell.worker);
  }

  /** @param {number} place In the frame's cells, or -1. */
  workerOf(place) {
    return place < 0 ? INK.label : seriesColour(this.#frame.cells[place].worker);
  }

  /** @param {number} index In the frame's dots. */
  dot(index) {
    const { kind, cell } = this.#frame.dots;
    return this.isByKind ? this.kinds[kind[index]] : this.workerOf(cell[index]);
  }
}

/**
 * A canvas is far quicker with one path for each colour.
 * @param {number} count
 * @param {(index: number) => string} colourOf
 */
export function groupByColour(count, colourOf) {
  /** @type {Map<string, number[]>} */
  const groups = new Map();
  for (let index = 0; index < count; index++) {
    const colour = colourOf(index);
    const group = groups.get(colour);
    if (group) group.push(index);
    else groups.set(colour, [index]);
  }
  return groups;
}
