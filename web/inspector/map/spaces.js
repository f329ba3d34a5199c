/** @import { Entity } from '../server/types.js' */
/** @import { AppState } from '../app_state.js' */
import { get } from "../server/api.js";
import { element, KeyedViews, setText } from "../ui/dom.js";
import { counted } from "../ui/format.js";
import { Pager } from "../ui/pager.js";
import { watchAll } from "../ui/signal.js";

const PERIOD_MS = 1000;
const PAGE_SIZE = 40;
const SPACE_TAG = "shardless.Space";

/** @param {string} id As the API writes it. */
export function spaceNamed(id) {
  return /^0*$/.test(id) ? "" : id;
}

/**
 * Where the entity is seen: a space without a position stands for itself. Null if it is in none, and has no place.
 * @param {Entity} entity
 */
export function spaceOf({ id, components }) {
  const valueOf = (/** @type {string} */ wanted) => components.find(({ name }) => name === wanted)?.value;
  const isPlaced = valueOf("Position") !== undefined;
  if (!isPlaced && valueOf(SPACE_TAG) !== undefined) return id;
  const inSpace = /** @type {{space: string} | undefined} */ (valueOf("shardless.InSpace"));
  return spaceNamed(inSpace?.space ?? "") || (isPlaced ? "" : null);
}

/**
 * The rows that choose a space. They show only while there is any to choose.
 * @param {AppState} app
 */
export function spaceChooser(app) {
  const { at, connection, space, status } = app;
  const select = element("select", { ariaLabel: "Space", onchange: choose });
  /** @type {KeyedViews<{root: HTMLOptionElement}>} */
  const options = new KeyedViews(select);
  const total = element("span", { className: "muted" });
  const pager = new Pager(PAGE_SIZE, () => refresh());
  const rows = [
    element("div", { className: "apart" }, element("span", {}, "Space"), select),
    element("div", { id: "space-count" }, total, pager.root),
  ];
  let listed = { asked: "", count: 0, page: /** @type {string[]} */ ([]) };

  function choose() {
    app.isFollowing.value = false;
    space.value = select.value;
  }

  function show() {
    const ids = [...new Set(["", ...listed.page, space.value])];
    options.show(ids, (id) => ({ root: new Option(id || "Open world", id) }));
    select.value = space.value;
    for (const row of rows) row.hidden = listed.count === 0 && space.value === "";
  }

  async function list() {
    const parameters = { component: SPACE_TAG, at: at.value, ...pager.parameters };
    const asked = JSON.stringify([parameters, at.value ?? status.value.tick]);
    if (asked === listed.asked) return;
    /** @type {{count: number, ids: string[]}} */
    const { count, ids } = await get("entities", parameters);
    const page = parameters.after === pager.parameters.after && pager.pageOf(ids, String);
    if (!page) return;
    listed = { asked, count, page };
    setText(total, counted(count, "space"));
    show();
  }

  const refresh = connection.poll(PERIOD_MS, list, (problem) => problem && setText(total, problem));
  watchAll([at, connection.invalidations], () => {
    listed.asked = "";
    refresh();
  });
  space.watch(show);
  goWithChoices(app);
  return rows;
}

/**
 * Shows the space of an entity or client that has just been chosen, or is followed.
 * @param {AppState} app
 */
function goWithChoices({ client, clientDetail, entity, isFollowing, selected, space }) {
  let [isEntityNew, isClientNew] = [false, false];
  selected.watch(() => (isEntityNew = true));
  client.watch(() => (isClientNew = true));
  watchAll([entity, isFollowing], () => {
    if (entity.value?.id !== selected.value || !(isEntityNew || isFollowing.value)) return;
    isEntityNew = false;
    space.value = spaceOf(entity.value) ?? space.value;
  });
  clientDetail.watch((detail) => {
    if (!detail || !isClientNew) return;
    isClientNew = false;
    space.value = spaceNamed(detail.client.space);
  });
}

/**
 * The chosen client, unless it is in another space than the one that shows.
 * @param {AppState} app
 */
export function clientInSpace({ clientDetail: { value: detail }, space }) {
  return detail && spaceNamed(detail.client.space) === space.value ? detail : null;
}
