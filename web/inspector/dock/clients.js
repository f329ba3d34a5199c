/** @import { Client, Gateway } from '../server/types.js' */
/** @import { AppState } from '../app_state.js' */
/** @import { Panel } from './dock.js' */
/** @import { ClientOrder } from './gateways.js' */
import { element, KeyedViews, setText } from "../ui/dom.js";
import { Figures } from "../ui/figures.js";
import { byteRate, bytes, compact, counted, duration, milliseconds, percent, whole } from "../ui/format.js";
import { sum } from "../ui/numbers.js";
import { Pager } from "../ui/pager.js";
import { numberColumn, Table } from "../ui/table.js";
import { clientDetail } from "./client_detail.js";
import { listClients, listGateways } from "./gateways.js";
import { Rates } from "./rates.js";

const PAGE_SIZE = 100;

/**
 * The counts and clients of all gateways, or of one.
 * @param {AppState} app
 * @param {() => void} wake Brings the next refresh forward.
 * @returns {Panel}
 */
export function clientsPanel(app, wake) {
  const { client, game } = app;
  const select = element("select", { ariaLabel: "Gateway", onchange: startOver });
  /** @type {KeyedViews<{root: Element}>} */
  const choices = new KeyedViews(select);
  const search = element("input", {
    type: "search",
    inputMode: "numeric",
    placeholder: "Find a user",
    ariaLabel: "Find a user",
    autocomplete: "off",
    oninput: startOver,
  });
  const figures = new Figures();
  const rates = new Rates();
  const problem = element("p", { className: "problem", role: "status" });
  const pager = new Pager(PAGE_SIZE, wake);
  /** @type {ClientOrder} */
  let order = { name: "user", sign: 1 };
  /** @type {Table<Client>} */
  const table = new Table({
    label: "Clients",
    key: ({ user }) => user,
    onChoose: (user) => (client.value = client.value === user ? null : user),
    onSort: (name, sign) => {
      order = { name: /** @type {keyof Client} */ (name), sign };
      startOver();
    },
    columns: [
      { title: "User", name: "user", value: ({ user }) => user },
      { title: "Address", name: "address", value: ({ address }) => address },
      numberColumn("Online", "seconds", duration),
      numberColumn("Round trip", "round_trip_ms", milliseconds),
      numberColumn("Loss", "loss", percent),
      numberColumn("Sent", "sent_per_second", byteRate),
      numberColumn("Received", "received_per_second", byteRate),
      numberColumn("In view", "in_view", whole),
      numberColumn("Queued", "queued_bytes", bytes),
    ],
  });

  function startOver() {
    pager.rewind();
    wake();
  }

  function wanted() {
    return { user: search.value.trim(), order, offset: pager.offset, limit: PAGE_SIZE + 1 };
  }

  async function refresh() {
    const listed = await listGateways(game);
    const labels = new Map([{ id: "", label: "All gateways" }, ...listed].map(({ id, label }) => [id, label]));
    choices.show([...labels.keys()], (id) => ({ root: new Option(labels.get(id), id) }));
    select.hidden = listed.length < 2;
    const ids = listed.map(({ id }) => id).filter((id) => [id, ""].includes(select.value));
    const asked = wanted();
    const { gateways, list } = await listClients(ids, asked);
    if (JSON.stringify(asked) !== JSON.stringify(wanted())) return;
    const silent = ids.length - gateways.length;
    setText(problem, silent > 0 ? `${counted(silent, "gateway")} did not answer.` : "");
    showCounts(figures, rates, gateways);
    const page = pager.pageOf(list, () => String(asked.offset));
    if (page) table.show(page, whyEmpty(gateways.length, asked.user));
  }

  client.watch((user) => table.highlight(user));
  const list = element(
    "div",
    { className: "client-list" },
    element("header", {}, figures.root),
    problem,
    table.root,
  );
  const tools = element("div", { className: "panel-tools" }, select, search, pager.root);
  return { name: "Clients", tools, parts: [list, clientDetail(app)], refresh };
}

/**
 * @param {number} gateways
 * @param {string} digits
 */
function whyEmpty(gateways, digits) {
  if (gateways === 0) return "No gateway answers.";
  return digits ? `No connected user has ${digits} in their id.` : "No client is connected.";
}

/**
 * @param {Figures} figures
 * @param {Rates} rates
 * @param {(Gateway & {id: string})[]} gateways
 */
function showCounts(figures, rates, gateways) {
  /** @param {'clients' | 'messages_dropped' | 'violations' | 'resets'} name */
  const total = (name) => sum(gateways.map((gateway) => gateway[name]));
  /** @param {'updates' | 'bytes_sent' | 'messages_taken'} name */
  const rate = (name) => sum(gateways.map((gateway) => rates.of(`${gateway.id} ${name}`, gateway[name])));
  const dropped = sumByReason(gateways.flatMap((gateway) => gateway.packets_dropped));
  const notSent = sumByReason(gateways.flatMap((gateway) => gateway.not_sent));
  rates.advance();
  figures.show({
    Clients: whole(total("clients")),
    "Updates/s": compact(rate("updates")),
    Sent: byteRate(rate("bytes_sent")),
    "Messages/s": compact(rate("messages_taken")),
    "Messages dropped": compact(total("messages_dropped")),
    "Packets dropped": compact(sum([...dropped.values()])),
    "Not sent": compact(sum([...notSent.values()])),
    Violations: compact(total("violations")),
    Resets: compact(total("resets")),
  });
  figures.root.title = [
    ...[...dropped].map(([reason, count]) => `Packets dropped, ${reason}: ${whole(count)}`),
    ...[...notSent].map(([reason, count]) => `Not sent, ${reason}: ${whole(count)}`),
  ].join("\n");
}

/** @param {{reason: string, count: number}[]} counts */
function sumByReason(counts) {
  /** @type {Map<string, number>} */
  const sums = new Map();
  for (const { reason, count } of counts) {
    if (count > 0) sums.set(reason, count + (sums.get(reason) ?? 0));
  }
  return sums;
}
