/** @import { Entity } from '../server/types.js' */
/** @import { Session } from '../session.js' */
import { asApiError, get } from "../server/api.js";
import { byId, element, KeyedViews, setText, swatch } from "../ui/dom.js";
import { whole } from "../ui/format.js";
import { bindKeys } from "../ui/keys.js";
import { seriesColour } from "../ui/palette.js";
import { FieldRow } from "./field_row.js";
import { fieldsOf } from "./fields.js";

const PERIOD_MS = 125;

/** @typedef {{root: HTMLElement, rows: KeyedViews<FieldRow>, rest: HTMLElement}} ComponentView */

/**
 * Shows the selected entity's fields as they change.
 * @param {Session} session
 */
export function mountWatcher(session) {
  const { at, entity, game, isFollowing, link, selected, status } = session;
  const types = new Map(game.components.map(({ name, type }) => [name, type]));
  /** @type {KeyedViews<ComponentView>} */
  const components = new KeyedViews(byId("components"));
  const problem = byId("entity-problem");
  let fetched = "";

  /** @param {Entity} shown */
  function show({ id, tick, worker, components: values }) {
    const place = `Worker ${worker} · tick ${whole(tick)}`;
    byId("entity-place").replaceChildren(swatch(seriesColour(worker)), place);
    components
      .show(
        values.map(({ name }) => name),
        makeComponent,
      )
      .forEach(({ rows, rest }, index) => {
        const { name, value } = values[index];
        const { fields, isCut } = fieldsOf(types.get(name) ?? "unknown", value);
        rows
          .show(
            fields.map(({ path }) => path),
            () => new FieldRow(session, id, name),
          )
          .forEach((row, place) => row.show(fields[place], tick));
        setText(rest, isCut ? `Only the first ${fields.length} fields show.` : "");
      });
  }

  async function fetchEntity() {
    const id = selected.value;
    const { tick, paused } = status.value;
    const asked = JSON.stringify([id, at.value, at.value ?? (paused ? tick : performance.now())]);
    if (id === null || asked === fetched) return;
    const answer = await get(`entities/${id}`, { at: at.value }).catch((error) => {
      if (asApiError(error).status === 404) return null;
      throw error;
    });
    if (id !== selected.value) return;
    fetched = asked;
    entity.value = answer;
    byId("chosen").classList.toggle("gone", !answer);
    setText(
      problem,
      answer ? "" : `This entity is not in the world${at.value === null ? " any more" : " at this tick"}.`,
    );
    if (answer) show(answer);
  }

  const refresh = link.poll(PERIOD_MS, fetchEntity, (why) => why && setText(problem, why));
  selected.watch((id) => {
    fetched = "";
    entity.value = null;
    isFollowing.value &&= id !== null;
    components.show([], makeComponent);
    byId("no-entity").hidden = id !== null;
    byId("chosen").hidden = id === null;
    setText(byId("entity-id"), id ?? "");
    setText(problem, "");
    refresh();
  });
  link.outage.watch(() => (fetched = ""));
  isFollowing.watch((isOn) => (byId("follow").ariaPressed = String(isOn)));
  const toggleFollowing = () => (isFollowing.value = !isFollowing.value && selected.value !== null);
  byId("follow").addEventListener("click", toggleFollowing);
  bindKeys(["F"], "Follow the selected entity", toggleFollowing);
  byId("deselect").addEventListener("click", () => (selected.value = null));
}

/**
 * @param {string} name
 * @returns {ComponentView}
 */
function makeComponent(name) {
  const [fields, rest] = [element("div", { className: "fields" }), element("p", { className: "muted" })];
  const root = element(
    "details",
    { open: true, ariaLabel: name },
    element("summary", {}, name),
    fields,
    rest,
  );
  return { root, rows: new KeyedViews(fields), rest };
}
