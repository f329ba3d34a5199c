/** @import { AppState } from '../app_state.js' */
import { asApiError } from "../server/api.js";
import { find, setText } from "../ui/dom.js";
import { whole } from "../ui/format.js";
import { bindKeys } from "../ui/keys.js";
import { toast } from "../ui/toast.js";

/**
 * Pause, resume, step and snapshot.
 * @param {AppState} app
 */
export function mountControls({ connection, status }) {
  const pause = find("#pause", HTMLButtonElement);
  const step = find("#step", HTMLFormElement);
  const snapshot = find("#snapshot", HTMLButtonElement);
  const isHalted = () => status.value.paused && status.value.steps_left === 0;

  /**
   * @param {string} path
   * @param {object} [body]
   * @returns {Promise<{tick: number} | null>} Null if it was refused.
   */
  async function command(path, body) {
    try {
      return await connection.command(path, body);
    } catch (error) {
      toast(`Could not ${path}: ${asApiError(error).message}`, "bad");
      return null;
    }
  }

  pause.addEventListener("click", () => command(isHalted() ? "resume" : "pause"));
  step.addEventListener("submit", (event) => {
    event.preventDefault();
    command("step", { ticks: find("input", HTMLInputElement, step).valueAsNumber });
  });
  snapshot.addEventListener("click", async () => {
    const started = await command("snapshot");
    if (started) toast(`Saving a snapshot of tick ${whole(started.tick)}`, "good");
  });
  bindKeys(["P"], "Pause or resume", () => pause.click());
  bindKeys(["S"], "Step", () => step.requestSubmit());

  status.watch(({ is_kept: isKept, is_replay: isReplay }) => {
    const verb = isHalted() ? "Resume" : "Pause";
    setText(find("span", HTMLElement, pause), verb);
    pause.title = `${verb} (P)`;
    pause.classList.toggle("primary", isHalted());
    const icon = find("use", SVGUseElement, pause).href;
    const wanted = isHalted() ? "#icon-play" : "#icon-pause";
    if (icon.baseVal !== wanted) icon.baseVal = wanted;
    snapshot.disabled = !isKept || isReplay;
    snapshot.title = snapshot.disabled ? "Only a live world that is kept with --world takes snapshots" : "";
  });
}
