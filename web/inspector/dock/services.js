/** @import { Service } from '../server/types.js' */
/** @import { Panel } from './dock.js' */
import { get } from "../server/api.js";
import { milliseconds, whole } from "../ui/format.js";
import { numberColumn, Table } from "../ui/table.js";

/** @returns {Panel} */
export function servicesPanel() {
  /** @type {Table<Service>} */
  const table = new Table({
    label: "Services",
    empty: "A replay calls no service.",
    key: ({ name }) => name,
    columns: [
      { title: "Service", value: ({ name }) => name },
      numberColumn("Open calls", "open", whole),
      numberColumn("Of them failing", "failing", whole),
      numberColumn("Failed attempts", "failures", whole),
      numberColumn("Given up", "given_up", whole),
      numberColumn("Refused", "refused", whole),
      numberColumn("Call under way", "call_seconds", (seconds) => milliseconds(1000 * seconds || NaN)),
    ],
  });
  const refresh = async () => table.show((await get("services")).services);
  return { name: "Services", parts: [table.root], refresh };
}
