/** @import { Worker } from '../server/types.js' */
/** @import { AppState } from '../app_state.js' */
/** @import { Panel } from './dock.js' */
import { get } from "../server/api.js";
import { bytes, compact, milliseconds, whole } from "../ui/format.js";
import { seriesColour } from "../ui/palette.js";
import { Plot } from "../ui/plot.js";
import { numberColumn, Table } from "../ui/table.js";

/**
 * @param {AppState} app
 * @returns {Panel}
 */
export function workersPanel({ game }) {
  const budget = { name: "budget", value: 1000 / game.tick_hz };
  /** @type {Table<Worker & {number: number}>} */
  const table = new Table({
    label: "Workers",
    key: ({ number }) => String(number),
    colour: ({ number }) => seriesColour(number),
    columns: [
      { title: "Worker", value: ({ number }) => number },
      { title: "Process", value: ({ label }) => label },
      numberColumn("Entities", "entities", whole),
      numberColumn("Cells", "cells", whole),
      numberColumn("Ghosts", "ghosts", whole),
      { ...numberColumn("Busy", "busy_ms", milliseconds), bar: ({ busy_ms: ms }) => ms / budget.value },
      numberColumn("Batches", "batch_bytes", bytes),
      numberColumn("Memory", "memory_mb", (mebibytes) => `${whole(mebibytes)} MiB`),
    ],
  });
  const busy = new Plot({ title: "Busy", format: milliseconds, limit: budget });
  const entities = new Plot({ title: "Entities", format: compact, least: 2 });

  async function refresh() {
    /** @type {{tick: number, workers: Worker[]}} */
    const { tick, workers } = await get("workers");
    table.show(workers.map((worker, number) => ({ ...worker, number })));
    const readings = (/** @type {'busy_ms' | 'entities'} */ measure) =>
      workers.map((worker, number) => ({
        name: `#${number}`,
        colour: seriesColour(number),
        value: worker[measure],
      }));
    busy.add(tick, readings("busy_ms"));
    entities.add(tick, readings("entities"));
  }

  return { name: "Workers", parts: [table.root, busy.root, entities.root], refresh };
}
