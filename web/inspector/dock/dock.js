/** @import { AppState } from '../app_state.js' */
import { byId, element, setText } from "../ui/dom.js";
import { bindKeys, rove } from "../ui/keys.js";
import { Signal, watchAll } from "../ui/signal.js";
import { clientsPanel } from "./clients.js";
import { bindDockEdge } from "./edge.js";
import { faultsPanel } from "./faults.js";
import { queuesPanel } from "./queues.js";
import { servicesPanel } from "./services.js";
import { systemsPanel } from "./systems.js";
import { ticksPanel } from "./ticks.js";
import { workersPanel } from "./workers.js";

/**
 * @typedef {object} Panel
 * @property {string} name
 * @property {Element} [badge] Shows in its tab.
 * @property {HTMLElement} [tools] Shows beside the tabs while it is open.
 * @property {Element[]} parts
 * @property {() => Promise<void>} refresh
 */

const PERIOD_MS = 500;

/**
 * The tabs of tables and plots. Only the one that shows is refreshed.
 * @param {AppState} app
 */
export function mountDock(app) {
  /** @type {((app: AppState, wake: () => void) => Panel)[]} */
  const makers = [
    ticksPanel,
    workersPanel,
    systemsPanel,
    queuesPanel,
    ...(app.game.has_clients ? [clientsPanel] : []),
    ...(app.game.has_services ? [servicesPanel] : []),
    faultsPanel,
  ];
  const panels = makers.map((make) => make(app, () => refresh()));
  const current = new Signal(0);
  const isOpen = new Signal(true);

  /** @param {number} index */
  function choose(index) {
    current.value = index;
    isOpen.value = true;
  }

  const tabs = panels.map(({ name, badge }, index) =>
    element("button", { role: "tab", onclick: () => choose(index) }, name, badge ?? ""),
  );
  const pages = panels.map(({ name, parts }) =>
    element("div", { role: "tabpanel", ariaLabel: name, className: `panel ${name.toLowerCase()}` }, ...parts),
  );
  byId("tabs").append(...tabs);
  byId("tabs").after(...panels.flatMap(({ tools }) => tools ?? []));
  byId("panels").append(...pages);
  rove(byId("tabs"), () => 1)();

  const refresh = app.connection.poll(
    PERIOD_MS,
    async () => (isOpen.value ? panels[current.value].refresh() : undefined),
    (problem) => setText(byId("dock-problem"), problem),
  );
  watchAll([current, isOpen], () => {
    tabs.forEach((tab, index) => (tab.ariaSelected = String(isOpen.value && index === current.value)));
    pages.forEach((page, index) => (page.hidden = index !== current.value));
    panels.forEach(({ tools }, index) => {
      if (tools) tools.hidden = !isOpen.value || index !== current.value;
    });
    byId("panels").hidden = byId("dock-edge").hidden = !isOpen.value;
    byId("fold").ariaExpanded = String(isOpen.value);
    refresh();
  });
  byId("fold").addEventListener("click", () => (isOpen.value = !isOpen.value));
  bindKeys(
    panels.map((_, index) => String(index + 1)),
    "Show a tab of statistics",
    (key) => choose(Number(key) - 1),
  );
  bindKeys(["D"], "Fold or unfold the statistics", () => (isOpen.value = !isOpen.value));
  bindDockEdge();
}
