/** @import { AppState } from '../app_state.js' */
import { byId } from "../ui/dom.js";
import { Figures } from "../ui/figures.js";
import { milliseconds, rounded, whole } from "../ui/format.js";
import { mean } from "../ui/numbers.js";
import { watchAll } from "../ui/signal.js";
import { showState } from "./outage.js";

const TICKS_AVERAGED = 30;
const EDGES = { open: "unbounded", clamp: "bounded", wrap: "wrapping" };

/**
 * Shows which game this is, and how the live world is doing.
 * @param {AppState} app
 */
export function mountTotals({ game, connection, status }) {
  document.title = `${game.name} · World Inspector`;
  byId("game-name").textContent = game.name;
  byId("game-facts").textContent = `${game.dimensions}D · ${EDGES[game.edges]} · ${rounded(game.tick_hz)} Hz`;

  const figures = new Figures(byId("totals"));
  watchAll([status, connection.outage], () => {
    const {
      tick,
      entities,
      cells,
      workers,
      paused,
      steps_left: stepsLeft,
      is_replay: isReplay,
    } = status.value;
    const ms = mean(connection.ticks.slice(-TICKS_AVERAGED).map((each) => each.ms));
    figures.show({
      Tick: whole(tick),
      Entities: whole(entities),
      Cells: whole(cells),
      Workers: whole(workers),
      "Tick time": milliseconds(ms),
    });
    if (connection.outage.value) return;
    if (stepsLeft > 0) showState("Stepping", "warn");
    else if (paused) showState(isReplay ? "Replay paused" : "Paused", "warn");
    else if (isReplay) showState("Replaying", "good");
    else if (ms > 1000 / game.tick_hz) showState("Running slow", "warn");
    else showState("Running", "good");
  });
}
