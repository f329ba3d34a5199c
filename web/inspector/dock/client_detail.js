/** @import { ClientDetail } from '../server/types.js' */
/** @import { AppState } from '../app_state.js' */
import { getIfThere } from "../server/api.js";
import { element, setText } from "../ui/dom.js";
import { byteRate, counted, entityCount, milliseconds, percent, whole } from "../ui/format.js";
import { sum } from "../ui/numbers.js";
import { seriesColour } from "../ui/palette.js";
import { Plot } from "../ui/plot.js";
import { numberColumn, Table } from "../ui/table.js";
import { listGateways } from "./gateways.js";

const PERIOD_MS = 250;

/**
 * Watches the chosen client, for the map too, and so also while its own tab is hidden.
 * @param {AppState} app
 */
export function clientDetail({ client, clientDetail: latest, game, isFollowing, connection, selected }) {
  const formatX = (/** @type {number} */ seconds) => `${whole(seconds)} s`;
  const roundTrip = new Plot({ title: "Round trip", format: milliseconds, formatX, least: 1 });
  const loss = new Plot({ title: "Loss", format: percent, formatX, least: 0.02 });
  /** @type {Table<{name: string, rate: number, share: number}>} */
  const components = new Table({
    label: "Bytes by component",
    key: ({ name }) => name,
    columns: [
      { title: "Component", value: ({ name }) => name },
      { ...numberColumn("Sent", "rate", byteRate), bar: ({ share }) => share },
    ],
  });
  const [title, summary] = [element("h3"), element("span", { className: "muted" })];
  const follow = element("button", { onclick: followAvatar }, "Follow avatar");
  const close = element(
    "button",
    { className: "quiet square", ariaLabel: "Deselect the client", onclick: () => (client.value = null) },
    "✕",
  );
  const hint = element(
    "p",
    { className: "empty" },
    "Choose a client to see its interest on the map, and what it is being sent.",
  );
  const header = element("header", {}, title, summary, follow, close);
  const body = element("div", { className: "client" }, header, roundTrip.root, loss.root, components.root);

  function followAvatar() {
    selected.value = latest.value?.client.avatar ?? null;
    isFollowing.value = selected.value !== null;
  }

  /** @param {ClientDetail} detail */
  function show({ client: now, shapes, entities, components: sent, seconds_counted: seconds }) {
    setText(summary, `${counted(shapes.length, "shape")} · ${entityCount(entities.length)}`);
    follow.disabled = /^0*$/.test(now.avatar);
    roundTrip.add(now.seconds, [{ name: "", colour: seriesColour(0), value: now.round_trip_ms }]);
    loss.add(now.seconds, [{ name: "", colour: seriesColour(4), value: now.loss }]);
    const total = sum(sent.map(({ bytes }) => bytes));
    const largestFirst = [...sent].sort((a, b) => b.bytes - a.bytes);
    components.show(
      largestFirst.map(({ name, bytes }) => ({ name, rate: bytes / seconds, share: bytes / total })),
      "Nothing has been sent yet.",
    );
  }

  /** Where the chosen client was last seen. */
  let gateway = "";

  /**
   * A user can come back on another gateway, and each gateway has a new id after a restart.
   * @param {string} user
   * @returns {Promise<ClientDetail | null>}
   */
  async function findClient(user) {
    const ask = (/** @type {string} */ id) => getIfThere(`gateways/${id}/clients/${user}`);
    const known = gateway && (await ask(gateway));
    if (known) return known;
    const ids = (await listGateways(game)).map(({ id }) => id);
    const details = await Promise.all(ids.map(ask));
    gateway = ids[details.findIndex(Boolean)] ?? "";
    return details.find(Boolean) ?? null;
  }

  async function fetchClient() {
    const chosen = client.value;
    if (!chosen) return;
    const detail = await findClient(chosen);
    if (chosen !== client.value) return;
    latest.value = detail;
    if (detail) return show(detail);
    follow.disabled = true;
    setText(summary, "is no longer connected");
    components.show([], "");
  }

  connection.invalidations.watch(() => (gateway = ""));
  const refresh = connection.poll(PERIOD_MS, fetchClient, (problem) => problem && setText(summary, problem));
  client.watch((chosen) => {
    latest.value = null;
    hint.hidden = chosen !== null;
    body.hidden = chosen === null;
    setText(title, `User ${chosen ?? ""}`);
    setText(summary, "");
    for (const part of [roundTrip, loss, components]) part.show([]);
    refresh();
  });
  return element("div", { className: "client-side" }, hint, body);
}
