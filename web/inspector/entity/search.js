/** @import { AppState } from '../app_state.js' */
import { asApiError, get } from "../server/api.js";
import { byId, element, find, KeyedViews, setText } from "../ui/dom.js";
import { whole } from "../ui/format.js";
import { bindKeys, rove } from "../ui/keys.js";
import { Pager } from "../ui/pager.js";
import { watchAll } from "../ui/signal.js";

const PERIOD_MS = 1000;
/** A list costs the server a pass over all entities, so a large world's is renewed seldom. */
const ENTITIES_PER_MS = 100;
const PAGE_SIZE = 40;
const COLUMNS = 2;

/**
 * Finds an entity by its id, or lists those that have a component.
 * @param {AppState} app
 */
export function mountEntitySearch({ at, filter, game, connection, selected, status }) {
  const idInput = find("#find-id", HTMLInputElement);
  const component = find("#find-component", HTMLSelectElement);
  const onlyFound = find("#only-found", HTMLInputElement);
  const problem = byId("find-problem");
  /** @type {KeyedViews<{root: HTMLElement}>} */
  const found = new KeyedViews(byId("found"));
  const keepTabStop = rove(byId("found"), () => COLUMNS);
  const pager = new Pager(PAGE_SIZE, () => refresh());
  let listed = { query: "", tick: 0, time: 0 };

  function markSelected() {
    for (const button of found.parent.children)
      button.ariaCurrent = String(button.textContent === selected.value);
  }

  async function list() {
    const parameters = { component: component.value, at: at.value, ...pager.parameters };
    const [query, tick] = [JSON.stringify(parameters), at.value ?? status.value.tick];
    const isFresh =
      tick === listed.tick || performance.now() < listed.time + status.value.entities / ENTITIES_PER_MS;
    if (query === listed.query && isFresh) return;
    /** @type {{count: number, ids: string[]}} */
    const { count, ids } = await get("entities", parameters);
    if (parameters.after !== pager.parameters.after) return;
    const page = pager.pageOf(ids, String);
    if (!page) return;
    listed = { query, tick, time: performance.now() };
    setText(
      byId("found-count"),
      parameters.component ? `${whole(count)} with ${parameters.component}` : whole(count),
    );
    found.show(page, (id) => ({
      root: element("button", { onclick: () => (selected.value = id) }, id),
    }));
    keepTabStop();
    markSelected();
  }

  async function findById() {
    const id = idInput.value.trim().replace(/^0x/i, "");
    if (!/^[0-9a-f]{1,16}$/i.test(id)) return setText(problem, "An id is up to 16 hexadecimal digits.");
    try {
      selected.value = (await get(`entities/${id.toLowerCase()}`, { at: at.value })).id;
    } catch (error) {
      setText(problem, asApiError(error).message);
    }
  }

  function applyFilter() {
    onlyFound.disabled = component.value === "";
    filter.value = onlyFound.checked ? component.value : "";
  }

  const refresh = connection.poll(PERIOD_MS, list, (why) => why && setText(byId("found-count"), why));
  component.append(
    ...game.components
      .map(({ name }) => name)
      .sort()
      .map((name) => new Option(name, name)),
  );
  byId("found-pages").append(pager.root);
  byId("find").addEventListener("submit", (event) => {
    event.preventDefault();
    findById();
  });
  idInput.addEventListener("input", () => setText(problem, ""));
  component.addEventListener("change", () => {
    pager.rewind();
    applyFilter();
    refresh();
  });
  onlyFound.addEventListener("change", applyFilter);
  bindKeys(["/"], "Find an entity", () => {
    idInput.focus();
    idInput.select();
  });
  selected.watch(markSelected);
  watchAll([at, connection.invalidations], () => {
    listed.query = "";
    refresh();
  });
  applyFilter();
}
