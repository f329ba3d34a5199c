/** @import { Client, Gateway } from '../server/types.js' */
/** @import { Session } from '../session.js' */
/** @import { Panel } from './dock.js' */
import { get } from "../server/api.js";
import { element, KeyedViews } from "../ui/dom.js";
import { Figures } from "../ui/figures.js";
import { byteRate, bytes, compact, duration, milliseconds, percent, whole } from "../ui/format.js";
import { sum } from "../ui/numbers.js";
import { Pager } from "../ui/pager.js";
import { numberColumn, Table } from "../ui/table.js";
import { clientDetail } from "./client_detail.js";
import { listGateways } from "./gateways.js";
import { Rates } from "./rates.js";

const PAGE_SIZE = 100;

/**
 * One gateway's counts and clients.
 * @param {Session} session
 * @returns {Panel}
 */
export function clientsPanel(session) {
  const { client, game } = session;
  const select = element("select", { ariaLabel: "Gateway" });
  /** @type {KeyedViews<{root: Element}>} */
  const choices = new KeyedViews(select);
  const figures = new Figures();
  const rates = new Rates();
  const pager = new Pager(PAGE_SIZE, () => {});
  /** @type {Table<Client & {down: number, up: number}>} */
  const table = new Table({
    label: "Clients",
    empty: "No client is connected.",
    key: ({ user }) => user,
    onChoose: (user) => (client.value = client.value?.user === user ? null : { gateway: select.value, user }),
    columns: [
      { title: "User", value: ({ user }) => user },
      { title: "Address", value: ({ address }) => address },
      numberColumn("Online", "seconds", duration),
      numberColumn("Round trip", "round_trip_ms", milliseconds),
      numberColumn("Loss", "loss", percent),
      numberColumn("Sent", "down", byteRate),
      numberColumn("Received", "up", byteRate),
      numberColumn("In view", "in_view", whole),
      numberColumn("Queued", "queued_bytes", bytes),
    ],
  });

  async function refresh() {
    const gateways = await listGateways(game);
    choices.show(
      gateways.map(({ id }) => id),
      (id) => ({ root: new Option(gateways.find((each) => each.id === id)?.label, id) }),
    );
    select.hidden = gateways.length < 2;
    if (gateways.length === 0) {
      figures.show({ Gateways: "0" });
      return table.show([]);
    }
    const id = select.value;
    /** @type {Gateway} */
    const gateway = await get(`gateways/${id}`, pager.parameters);
    rates.advance();
    figures.show({
      Clients: whole(gateway.clients),
      "Updates/s": compact(rates.of(`${id} updates`, gateway.updates)),
      Sent: byteRate(rates.of(`${id} bytes`, gateway.bytes_sent)),
      "Messages/s": compact(rates.of(`${id} messages`, gateway.messages_taken)),
      "Messages dropped": compact(gateway.messages_dropped),
      "Packets dropped": compact(sum(gateway.packets_dropped.map(({ count }) => count))),
      Violations: compact(gateway.violations),
      Resets: compact(gateway.resets),
    });
    figures.root.title = gateway.packets_dropped
      .filter(({ count }) => count > 0)
      .map(({ reason, count }) => `Packets dropped, ${reason}: ${whole(count)}`)
      .join("\n");
    table.show(
      pager
        .pageOf(gateway.list, ({ user }) => user)
        .map((row) => ({
          ...row,
          down: rates.of(`${row.user} down`, row.bytes_sent),
          up: rates.of(`${row.user} up`, row.bytes_received),
        })),
    );
  }

  select.addEventListener("change", () => pager.rewind());
  client.watch((chosen) => table.highlight(chosen?.user ?? null));
  const list = element(
    "div",
    { className: "client-list" },
    element("header", {}, select, figures.root, pager.root),
    table.root,
  );
  return { name: "Clients", parts: [list, clientDetail(session)], refresh };
}
