/** @import { Game, System } from '../server/types.js' */
import { element, setText, svg } from "../ui/dom.js";
import { milliseconds } from "../ui/format.js";
import { rove } from "../ui/keys.js";
import { seriesColour } from "../ui/palette.js";

const NODE = { width: 148, height: 28 };
const GAP = { across: 36, down: 8 };
const LANE_TITLE_HEIGHT = 20;

/** The schedule as a graph: a lane for each layer, a column for each step, and an arrow for each wait. */
export class Schedule {
  #systems;
  #nodes;
  #edges;
  #access = element("p", { className: "access muted" }, "Choose a system to see what it uses");

  /**
   * @param {Game} game
   * @param {(place: number) => void} onChoose
   */
  constructor(game, onChoose) {
    this.#systems = game.systems;
    const { corners, lanes, width, height } = layOut(game);
    this.#nodes = game.systems.map(({ name }, place) => {
      const time = element("span", { className: "muted number" });
      const button = element(
        "button",
        { title: name, onclick: () => onChoose(place) },
        element("span", {}, name),
        time,
      );
      button.style.setProperty("--colour", seriesColour(place));
      return { button: placed(button, { ...corners[place], ...NODE }), time };
    });
    this.#edges = game.systems.flatMap(({ after }, to) =>
      after.map(({ system: from, reason }) => ({
        ends: [from, to],
        path: svg("path", { d: arrow(corners[from], corners[to]) }, svg("title", {}, reason)),
      })),
    );
    const graph = element(
      "div",
      { className: "graph", role: "group", ariaLabel: "Schedule" },
      svg("svg", { width, height }, ...this.#edges.map(({ path }) => path)),
      ...lanes.map(({ title, top }) =>
        placed(element("span", { className: "muted" }, title), { top, left: 0 }),
      ),
      ...this.#nodes.map(({ button }) => button),
    );
    rove(graph, () => 1)();
    const caption = element("figcaption", {}, element("h3", {}, "Schedule"), this.#access);
    this.root = element("figure", { className: "schedule" }, caption, graph);
  }

  /** @param {{last_ms: number, share: number}[]} times */
  show(times) {
    this.#nodes.forEach(({ button, time }, place) => {
      setText(time, milliseconds(times[place]?.last_ms));
      button.style.setProperty("--bar", String(times[place]?.share || 0));
    });
  }

  /** @param {number} chosen */
  highlight(chosen) {
    this.#nodes.forEach(({ button }, place) => (button.ariaCurrent = String(place === chosen)));
    this.#nodes[chosen].button.scrollIntoView({ block: "nearest", inline: "nearest" });
    for (const { ends, path } of this.#edges) path.classList.toggle("lit", ends.includes(chosen));
    const { writes, reads, after } = this.#systems[chosen];
    const waits = after.map(({ system, reason }) => `${this.#systems[system].name} (${reason})`);
    const parts = Object.entries({ Writes: writes, Reads: reads, After: waits }).filter(
      ([, names]) => names.length > 0,
    );
    this.#access.replaceChildren(
      ...parts.map(([verb, names]) => element("span", {}, `${verb} `, element("b", {}, names.join(", ")))),
    );
  }
}

/**
 * @param {HTMLElement} node
 * @param {Record<string, number>} pixels
 */
function placed(node, pixels) {
  for (const [name, value] of Object.entries(pixels)) node.style.setProperty(name, `${value}px`);
  return node;
}

/** @param {Game} game */
function layOut({ systems, layers }) {
  /** @param {System} system */
  const laneOf = (system) => (system.is_background ? layers.length : system.layer);
  const corners = systems.map(() => ({ left: 0, top: 0 }));
  const titles = layers.map(({ name, every }, layer) =>
    layer === 0 ? "Cells" : `Layer ${name}, every ${every} ticks`,
  );
  const lanes = [];
  let [width, height] = [0, 0];
  for (const [lane, title] of [...titles, "Background worker"].entries()) {
    const members = [...systems.keys()].filter((place) => laneOf(systems[place]) === lane);
    if (members.length === 0) continue;
    const steps = [...new Set(members.map((place) => systems[place].step))].sort((a, b) => a - b);
    const filled = steps.map(() => 0);
    for (const place of members) {
      const column = steps.indexOf(systems[place].step);
      const top = height + LANE_TITLE_HEIGHT + filled[column]++ * (NODE.height + GAP.down);
      corners[place] = { left: column * (NODE.width + GAP.across), top };
    }
    lanes.push({ title, top: height });
    width = Math.max(width, steps.length * (NODE.width + GAP.across) - GAP.across);
    height += LANE_TITLE_HEIGHT + Math.max(...filled) * (NODE.height + GAP.down);
  }
  return { corners, lanes, width, height };
}

/**
 * One that skips columns runs in the gap between two rows, and so behind no node.
 * @param {{left: number, top: number}} from
 * @param {{left: number, top: number}} to
 */
function arrow(from, to) {
  const [startX, startY] = [from.left + NODE.width, from.top + NODE.height / 2];
  const [endX, endY] = [to.left - 1, to.top + NODE.height / 2];
  /** @type {(x: number, fromY: number, toY: number) => string} */
  const bend = (x, fromY, toY) =>
    `C${x + GAP.across / 2} ${fromY} ${x + GAP.across / 2} ${toY} ${x + GAP.across - 1} ${toY}`;
  const gapY = to.top + NODE.height + GAP.down / 2;
  const lastGapX = to.left - GAP.across;
  const way =
    lastGapX > startX
      ? `${bend(startX, startY, gapY)}H${lastGapX}${bend(lastGapX, gapY, endY)}`
      : bend(startX, startY, endY);
  return `M${startX} ${startY}${way}M${endX - 4} ${endY - 3}l4 3l-4 3`;
}
