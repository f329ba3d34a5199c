/** @import { Queue } from '../server/types.js' */
/** @import { AppState } from '../app_state.js' */
/** @import { Panel } from './dock.js' */
import { get, getIfThere } from "../server/api.js";
import { compact, percent, whole } from "../ui/format.js";
import { seriesColour } from "../ui/palette.js";
import { Plot } from "../ui/plot.js";
import { numberColumn, Table } from "../ui/table.js";
import { listGateways } from "./gateways.js";

const MOST_GATEWAYS = 8;

/** @typedef {Queue & {key: string, owner: string, peak: number, colour: string}} Row */

/**
 * @param {AppState} app
 * @returns {Panel}
 */
export function queuesPanel({ game }) {
  /** @type {Row[]} */
  let rows = [];
  const fullness = (/** @type {Row} */ { size, limit }) => size / (limit ?? NaN);
  /** @type {Table<Row>} */
  const table = new Table({
    label: "Queues",
    key: ({ key }) => key,
    colour: ({ colour }) => colour,
    columns: [
      { title: "Queue", value: ({ name }) => name },
      { title: "Of", value: ({ owner }) => owner },
      numberColumn("Size", "size", whole),
      numberColumn("Most seen", "peak", whole),
      { title: "Limit", value: ({ limit }) => limit ?? NaN, format: whole },
      { title: "Full", value: fullness, format: percent, bar: fullness },
    ],
  });
  const plot = new Plot({ title: "Size", format: compact, least: 2 });

  async function refresh() {
    const { tick, queues } = await get("queues");
    /** @type {{owner: string, queues: Queue[]}[]} */
    const owners = [{ owner: "World", queues }];
    for (const { id, label } of (await listGateways(game)).slice(0, MOST_GATEWAYS)) {
      const gateway = await getIfThere(`gateways/${id}`, { limit: 0 });
      if (gateway) owners.push({ owner: `Gateway ${label}`, queues: gateway.queues });
    }
    const peaks = new Map(rows.map(({ key, peak }) => [key, peak]));
    rows = owners
      .flatMap(({ owner, queues: own }, place) =>
        own.map((queue) => ({ ...queue, owner, key: place > 1 ? `${queue.name} #${place}` : queue.name })),
      )
      .map((row, index) => ({
        ...row,
        peak: Math.max(row.size, peaks.get(row.key) ?? 0),
        colour: seriesColour(index),
      }));
    table.show(rows);
    plot.add(
      tick,
      rows
        .filter(({ peak }) => peak > 0)
        .map(({ key, colour, size }) => ({ name: key, colour, value: size })),
    );
  }

  return { name: "Queues", parts: [table.root, plot.root], refresh };
}
