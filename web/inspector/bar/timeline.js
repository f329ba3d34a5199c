/** @import { History } from '../server/types.js' */
/** @import { AppState } from '../app_state.js' */
import { get } from "../server/api.js";
import { byId, element, find, KeyedViews, setText } from "../ui/dom.js";
import { whole } from "../ui/format.js";
import { bindKeys } from "../ui/keys.js";
import { clamp } from "../ui/numbers.js";
import { watchAll } from "../ui/signal.js";

const PERIOD_MS = 1000;

/**
 * Scrubs through the saved world.
 * @param {AppState} app
 */
export function mountTimeline({ at, connection, status }) {
  const root = byId("timeline");
  const scrub = find("#scrub", HTMLInputElement);
  const typed = find("#past-tick", HTMLInputElement);
  const live = byId("live");
  /** @type {KeyedViews<{root: HTMLElement}>} */
  const marks = new KeyedViews(byId("snapshots"));
  /** @type {History | null} */
  let history = null;
  // The scale would otherwise slide under the pointer, as the live world goes on.
  let isHeld = false;
  let last = 0;

  function show() {
    root.hidden = !history;
    live.ariaPressed = String(at.value === null);
    byId("map").classList.toggle("past", at.value !== null);
    if (!history) return;
    const { first_tick: first, snapshots } = history;
    // The server answers for a tick that it has yet to write as soon as it has.
    if (!isHeld) last = status.value.is_replay ? history.last_tick : status.value.tick;
    Object.assign(scrub, { min: first, max: last });
    scrub.valueAsNumber = at.value ?? (status.value.is_replay ? status.value.tick : last);
    if (document.activeElement !== typed) typed.value = String(at.value ?? "");
    setText(byId("first-tick"), whole(first));
    setText(byId("last-tick"), whole(last));
    const fraction = (/** @type {number} */ tick) => String((tick - first) / Math.max(last - first, 1));
    root.style.setProperty("--at", fraction(scrub.valueAsNumber));
    marks
      .show(snapshots.map(String), (tick) => ({
        root: element("i", { title: `Snapshot of tick ${whole(Number(tick))}` }),
      }))
      .forEach((mark, index) => mark.root.style.setProperty("--at", fraction(snapshots[index])));
  }

  /** @param {number} tick */
  function goTo(tick) {
    if (history) at.value = clamp(Math.round(tick), history.first_tick, last);
  }

  /** @param {number} ticks */
  async function goBy(ticks) {
    // The world may have run on since the last status, as it has just before a pause.
    if (at.value === null) await connection.catchUp();
    const tick = (at.value ?? status.value.tick) + ticks;
    if (at.value !== null || tick <= last) goTo(tick);
  }

  async function refresh() {
    const answer = status.value.is_kept || status.value.is_replay ? await get("history") : null;
    if (isHeld) return;
    history = answer;
    show();
    // Old snapshots are pruned, and a world can come back without its file.
    if (!history) at.value = null;
    else if (at.value !== null) goTo(at.value);
  }

  connection.poll(PERIOD_MS, refresh, (problem) => (root.title = problem));
  scrub.addEventListener("input", () => goTo(scrub.valueAsNumber));
  scrub.addEventListener("pointerdown", () => (isHeld = true));
  for (const type of ["pointerup", "pointercancel"]) addEventListener(type, () => (isHeld = false));
  typed.addEventListener("change", () => {
    if (typed.value === "") at.value = null;
    else goTo(typed.valueAsNumber);
    typed.value = String(at.value ?? "");
  });
  live.addEventListener("click", () => (at.value = null));
  bindKeys(["[", "]"], "Go a tick back or on in the saved world", (key) => goBy(key === "[" ? -1 : 1));
  bindKeys(["L"], "Return to the live world", () => (at.value = null));
  watchAll([at, status], show);
}
