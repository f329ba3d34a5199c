/** @import { Mark } from './changes.js' */
/** @import { Frame } from './frame.js' */
import { byId, element, swatch } from "../ui/dom.js";
import { counted, whole } from "../ui/format.js";
import { INK } from "../ui/palette.js";

const LINES = 4;

/** @type {[Mark['kind'], (count: number) => string][]} */
const WORDING = [
  ["split", (count) => `${counted(count, "cell")} split`],
  ["merge", (count) => counted(count, "merge")],
  ["move", (count) => `${counted(count, "cell")} moved`],
];

/**
 * Keeps a line for the last few changes that the map has marked.
 * @param {Frame} frame
 */
export function logChanges({ tick, changes }) {
  const list = byId("changes");
  for (const [kind, words] of WORDING) {
    const count = changes.newMarks.filter((mark) => mark.kind === kind).length;
    if (count === 0) continue;
    const when = element("span", { className: "muted number" }, `tick ${whole(tick)}`);
    list.append(element("li", {}, swatch(INK[kind], "outline"), element("span", {}, words(count)), when));
  }
  while (list.children.length > LINES) list.firstElementChild?.remove();
}
