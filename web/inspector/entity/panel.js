/** @import { Entity } from '../server/types.js' */
/** @import { AppState } from '../app_state.js' */
/** @import { Note } from './field_row.js' */
import { getIfThere } from "../server/api.js";
import { byId, element, KeyedViews, setText, swatch } from "../ui/dom.js";
import { whole } from "../ui/format.js";
import { bindKeys } from "../ui/keys.js";
import { seriesColour } from "../ui/palette.js";
import { watchAll } from "../ui/signal.js";
import { FieldRow } from "./field_row.js";
import { fieldsOf, shortText } from "./fields.js";

const PERIOD_MS = 125;

/** @typedef {{root: HTMLElement, rows: KeyedViews<FieldRow>, rest: HTMLElement}} ComponentView */

/**
 * Shows the selected entity's fields as they change.
 * @param {AppState} app
 */
export function mountEntityPanel(app) {
  const { at, edits, entity, game, isFollowing, connection, selected, status } = app;
  const types = new Map(game.components.map(({ name, type }) => [name, type]));
  /** @type {KeyedViews<ComponentView>} */
  const components = new KeyedViews(byId("components"));
  const problem = byId("entity-problem");
  let fetched = "";
  /** It stays, dimmed, once the entity has gone. @type {Entity | null} */
  let shownEntity = null;

  /**
   * What there is to say of the edits of one component, by field.
   * @param {Entity} shown
   * @param {string} name
   */
  function notesOn({ id, tick: shownTick }, name) {
    /** @type {Map<string, Note>} */
    const notes = new Map();
    if (at.value !== null || !entity.value) return notes;
    const hint = status.value.paused ? ". Step or resume to apply it." : "";
    for (const { entity: edited, component, field, value, tick, isDropped } of edits.latest.value.values()) {
      if (edited !== id || component !== name) continue;
      const shown = shortText(typeof value === "object" ? "" : "text", value);
      if (isDropped) {
        const text = `The change to ${shown} was dropped, since the world stopped first.`;
        notes.set(field, { tone: "dropped", text });
      } else if (tick > shownTick) {
        notes.set(field, { tone: "pending", text: `Becomes ${shown} in tick ${whole(tick)}${hint}` });
      }
    }
    return notes;
  }

  function show() {
    const shown = shownEntity;
    if (!shown) return;
    const { id, tick, worker, components: values } = shown;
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
        const notes = notesOn(shown, name);
        rows
          .show(
            fields.map(({ path }) => path),
            () => new FieldRow(app, id, name),
          )
          .forEach((row, place) => row.show(fields[place], tick, notes.get(fields[place].path)));
        // The API can also edit what has no row of its own.
        const others = [...notes]
          .filter(([field]) => !fields.some(({ path }) => path === field))
          .map(([field, { text }]) => `${field || name}: ${text}`);
        setText(rest, [...others, ...(isCut ? [`Only the first ${fields.length} fields show.`] : [])].join(" "));
      });
  }

  async function fetchEntity() {
    const id = selected.value;
    const { tick, paused } = status.value;
    const asked = JSON.stringify([id, at.value, at.value ?? (paused ? tick : performance.now())]);
    if (id === null || asked === fetched) return;
    const answer = await getIfThere(`entities/${id}`, { at: at.value });
    if (id !== selected.value) return;
    fetched = asked;
    shownEntity = answer ?? shownEntity;
    entity.value = answer;
    byId("chosen").classList.toggle("gone", !answer);
    setText(
      problem,
      answer ? "" : `This entity is not in the world${at.value === null ? " any more" : " at this tick"}.`,
    );
    show();
  }

  const refresh = connection.poll(PERIOD_MS, fetchEntity, (why) => why && setText(problem, why));
  selected.watch((id) => {
    fetched = "";
    entity.value = shownEntity = null;
    isFollowing.value &&= id !== null;
    components.show([], makeComponent);
    byId("no-entity").hidden = id !== null;
    byId("chosen").hidden = id === null;
    setText(byId("entity-id"), id ?? "");
    setText(problem, "");
    refresh();
  });
  watchAll([edits.latest, at], show);
  watchAll([at, connection.invalidations], () => {
    fetched = "";
    refresh();
  });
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
