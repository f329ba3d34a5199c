import { byId } from "./dom.js";

const SHOWN_MS = 5000;
let timer = 0;

/**
 * @param {string} text
 * @param {'good' | 'bad'} tone
 */
export function toast(text, tone) {
  const box = byId("toast");
  box.hidden = false;
  box.dataset.tone = tone;
  box.textContent = text;
  clearTimeout(timer);
  timer = window.setTimeout(() => (box.hidden = true), SHOWN_MS);
}
