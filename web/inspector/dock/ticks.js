/** @import { TickMeasure } from '../server/types.js' */
/** @import { AppState } from '../app_state.js' */
/** @import { Format } from '../ui/format.js' */
/** @import { Column } from '../ui/table.js' */
/** @import { Panel } from './dock.js' */
import { bytes, compact, milliseconds, rounded } from "../ui/format.js";
import { mean } from "../ui/numbers.js";
import { INK, seriesColour } from "../ui/palette.js";
import { Plot } from "../ui/plot.js";
import { Table } from "../ui/table.js";

/** @typedef {{name: string, format: Format, values: number[]}} Row */

/** @type {Format} */
const count = (value) => rounded(Math.round(100 * value) / 100);

/** @type {[TickMeasure, string, Format][]} */
const MEASURES = [
  ["ms", "Time", milliseconds],
  ["entities", "Entities", count],
  ["cells", "Cells", count],
  ["splits", "Splits", count],
  ["merges", "Merges", count],
  ["handovers", "Handovers", count],
  ["ghosts_sent", "Ghosts sent", count],
  ["messages", "Messages", count],
  ["batch_bytes", "Batches", bytes],
];

/**
 * @param {string} title
 * @param {(values: number[]) => number} summarise
 * @returns {Column<Row>}
 */
function summary(title, summarise) {
  return { title, value: ({ values }) => summarise(values), format: (value, { format }) => format(value) };
}

/**
 * @param {AppState} app
 * @returns {Panel}
 */
export function ticksPanel({ game, connection }) {
  /** @type {Table<Row>} */
  const table = new Table({
    label: "Ticks",
    key: ({ name }) => name,
    columns: [
      { title: "In a tick", value: ({ name }) => name },
      summary("Last", (values) => values[values.length - 1]),
      summary("Mean", mean),
      summary("Most", (values) => Math.max(...values)),
    ],
  });
  const budget = { name: "budget", value: 1000 / game.tick_hz };
  /** @type {{plot: Plot, lines: [TickMeasure, string, string][]}[]} */
  const plots = [
    {
      plot: new Plot({ title: "Time", format: milliseconds, limit: budget }),
      lines: [["ms", "", seriesColour(0)]],
    },
    {
      plot: new Plot({ title: "Layout", format: compact, least: 2 }),
      lines: [
        ["cells", "Cells", seriesColour(0)],
        ["splits", "Splits", INK.split],
        ["merges", "Merges", INK.merge],
      ],
    },
    {
      plot: new Plot({ title: "Traffic", format: compact, least: 2 }),
      lines: [
        ["ghosts_sent", "Ghosts", seriesColour(0)],
        ["handovers", "Handovers", seriesColour(1)],
        ["messages", "Messages", seriesColour(2)],
      ],
    },
  ];

  async function refresh() {
    const { ticks } = connection;
    table.show(
      MEASURES.map(([measure, name, format]) => ({
        name,
        format,
        values: ticks.map((tick) => tick[measure]),
      })),
    );
    for (const { plot, lines } of plots) {
      plot.show(
        ticks.map((tick) => ({
          x: tick.tick,
          readings: lines.map(([measure, name, colour]) => ({ name, colour, value: tick[measure] })),
        })),
      );
    }
  }

  return { name: "Ticks", parts: [table.root, ...plots.map(({ plot }) => plot.root)], refresh };
}
