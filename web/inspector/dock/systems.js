/** @import { System, SystemTime } from '../server/types.js' */
/** @import { AppState } from '../app_state.js' */
/** @import { Panel } from './dock.js' */
import { get } from "../server/api.js";
import { milliseconds, percent } from "../ui/format.js";
import { sum } from "../ui/numbers.js";
import { seriesColour } from "../ui/palette.js";
import { Plot } from "../ui/plot.js";
import { numberColumn, Table } from "../ui/table.js";
import { Schedule } from "./schedule.js";

const SYSTEMS_PLOTTED = 5;

/** @typedef {System & SystemTime & {place: number, share: number}} Row */

/**
 * @param {AppState} app
 * @returns {Panel}
 */
export function systemsPanel({ game }) {
  /** @param {number} place */
  function choose(place) {
    table.highlight(String(place));
    schedule.highlight(place);
  }

  /** @type {Table<Row>} */
  const table = new Table({
    label: "Systems",
    empty: "This game has no systems.",
    key: ({ place }) => String(place),
    colour: ({ place }) => seriesColour(place),
    onChoose: (key) => choose(Number(key)),
    columns: [
      { title: "System", value: ({ name }) => name },
      numberColumn("Last", "last_ms", milliseconds),
      numberColumn("Total", "total_seconds", (seconds) => milliseconds(1000 * seconds)),
      { ...numberColumn("Share", "share", percent), bar: ({ share }) => share },
    ],
  });
  const schedule = new Schedule(game, choose);
  const plot = new Plot({ title: "Time", format: milliseconds });

  async function refresh() {
    /** @type {{tick: number, systems: SystemTime[]}} */
    const { tick, systems } = await get("systems");
    const total = sum(systems.map((time) => time.total_seconds));
    const rows = systems.map((time, place) => ({
      ...game.systems[place],
      ...time,
      place,
      share: time.total_seconds / total,
    }));
    table.show(rows);
    schedule.show(rows);
    const slowest = [...rows].sort((a, b) => b.share - a.share).slice(0, SYSTEMS_PLOTTED);
    // Names may repeat between layers, and a plot tells its lines apart by them.
    const lines = new Map(
      slowest.map(({ name, place, last_ms: value }) => [name, { name, colour: seriesColour(place), value }]),
    );
    plot.add(tick, [...lines.values()]);
  }

  return { name: "Systems", parts: [table.root, schedule.root, plot.root], refresh };
}
