/** @import { ServerConnection } from '../server/connection.js' */
import { byId, find, setText } from "../ui/dom.js";

const HEADLINES = {
  away: "The server is away.",
  waiting: "Waiting for the world.",
  refused: "The server refuses this page.",
};

const STATES = {
  connecting: "Connecting",
  locked: "Locked",
  away: "Away",
  waiting: "Waiting",
  refused: "Refused",
};

/**
 * @param {string} text
 * @param {'good' | 'warn' | 'bad' | 'idle'} tone
 */
export function showState(text, tone) {
  setText(byId("state"), text);
  byId("state").dataset.tone = tone;
}

/**
 * Says why nothing moves, and dims what is then out of date.
 * @param {ServerConnection} connection
 */
export function mountOutage(connection) {
  const banner = byId("outage");
  connection.outage.watch((outage) => {
    document.body.classList.toggle("stale", outage !== null);
    banner.hidden = true;
    if (!outage) {
      byId("workspace").inert = false;
      return;
    }
    const { kind, reason } = outage;
    if (kind === "connecting" || kind === "locked") return showState(STATES[kind], "idle");
    const tone = kind === "waiting" ? "warn" : "bad";
    showState(STATES[kind], tone);
    banner.hidden = false;
    banner.dataset.tone = tone;
    setText(find("strong", HTMLElement, banner), HEADLINES[kind]);
    const sentence = reason.replace(/^./, (first) => first.toUpperCase()).replace(/\.?$/, ".");
    setText(find("span", HTMLElement, banner), `${sentence} This page keeps trying.`);
  });
}
