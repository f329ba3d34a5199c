import { byId, element, find } from "./dom.js";

const dialog = find("#keys-dialog", HTMLDialogElement);
/** @type {Map<string, (key: string) => void>} */
const actions = new Map();

/**
 * Adds a line to the list of keys.
 * @param {string[]} keys
 * @param {string} meaning
 */
export function explainKeys(keys, meaning) {
  const caps = keys.map((key) => element("kbd", {}, key));
  find("dl", HTMLElement, dialog).append(element("dt", {}, ...caps), element("dd", {}, meaning));
}

/**
 * Makes keys work anywhere outside a text field.
 * @param {string[]} keys
 * @param {string} meaning
 * @param {(key: string) => void} action
 */
export function bindKeys(keys, meaning, action) {
  explainKeys(keys, meaning);
  for (const key of keys) actions.set(key, action);
}

/** @param {EventTarget | null} target */
function takesText(target) {
  if (target instanceof HTMLInputElement) return !["checkbox", "radio", "range"].includes(target.type);
  return target instanceof HTMLSelectElement;
}

export function mountKeys() {
  bindKeys(["?"], "Show these keys", () => dialog.showModal());
  byId("show-keys").addEventListener("click", () => dialog.showModal());
  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || takesText(event.target)) return;
    const key = event.key === "=" ? "+" : event.key.toUpperCase();
    const action = actions.get(key);
    if (!action || byId("workspace").inert || document.querySelector("dialog[open]")) return;
    event.preventDefault();
    action(key);
  });
}

/**
 * Makes a group of buttons one stop for Tab, within which the arrows move.
 * @param {HTMLElement} group
 * @param {() => number} columns How many buttons stand in a row.
 * @returns {() => void} To call when the buttons have changed.
 */
export function rove(group, columns) {
  const buttons = () => [...group.querySelectorAll("button")];
  /** @param {Element | undefined} stop */
  const moveStop = (stop) => buttons().forEach((button) => (button.tabIndex = button === stop ? 0 : -1));
  group.addEventListener("focusin", (event) => moveStop(buttons().find((button) => button === event.target)));
  group.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns(), ArrowDown: columns() }[event.key];
    if (step === undefined) return;
    event.preventDefault();
    buttons()[buttons().findIndex((button) => button === event.target) + step]?.focus();
  });
  return () => moveStop(buttons().find((button) => button.getAttribute("tabindex") === "0") ?? buttons()[0]);
}
