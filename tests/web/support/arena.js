// The arena's server, as the inspector's API shows it, and players in Node.

import assert from "node:assert/strict";

import { ArenaMap } from "../../../examples/arena/web/map.js";
import { walk } from "../../../examples/arena/web/movement.js";
import { useArms } from "../../../examples/arena/web/weapons.js";
import { connect, developmentTickets } from "../../../web/client/src/client.js";
import { Prediction } from "../../../web/client/src/shooter.js";
import { startGame } from "./game.js";
import { until } from "./wait.js";

/** One block, with no free AI. All along y = 45 is open floor. */
export async function startArena(t, flags = []) {
  const { url } = await startGame(t, "arena", ["--blocks", "1", "--ai", "0", ...flags]);
  const ask = async (path, body) => {
    const response = await fetch(`${url}/inspector/api/${path}`, body && { method: "POST", body: JSON.stringify(body) });
    assert.ok(response.ok, `${path}: ${await response.clone().text()}`);
    return response.json();
  };
  const get = async (id, name) => (await ask(`entities/${id}`)).components.find((one) => one.name === name)?.value;
  // All fields change in one tick: between an edit of x and one of y, a body may stand on the moving platform.
  const set = async (id, component, fields) => {
    const value = { ...(await get(id, component)), ...fields };
    const edit = await ask(`entities/${id}`, { component, field: "", value });
    await until("the edit to apply", async () => (await ask("status")).tick > edit.tick);
  };
  return { url, ask, get, set };
}

/** It sends its `input` in every tick, and each press once. It knows of walls, but of no obstacles. */
export async function joinArena(t, { url }, options = {}) {
  const client = await connect({ tickets: developmentTickets({ url }), ...options });
  const layout = await until("the map", () => [...client.entities.values()].find((one) => one.has("Layout")));
  const map = new ArenaMap(layout.get("Layout"));
  const player = { client, input: {}, isHidden: false, stepError: 0 };
  player.prediction = new Prediction(client, {
    predicts: ["Position", "Dash", "Arms"],
    sample() {
      const { input } = player;
      player.input = { ...input, presses: 0 };
      return input;
    },
    step(body, turn) {
      const [status, team] = [turn.avatar.get("Status"), turn.avatar.get("Team")];
      for (const system of [walk, useArms]) system(body, { ...turn, status, team, map, obstacles: [] });
      if (turn.input.move_x !== 0) body.Position.x += player.stepError;
    },
  });
  const timer = setInterval(() => player.isHidden || player.prediction.update(), 4);
  t.after(() => client.close());
  client.ended.then(() => clearInterval(timer));
  await until("the prediction to start", () => player.prediction.state);
  return player;
}

/**
 * Runs `stretch` until the server has guessed no input during it, which a busy machine can make it do at any time.
 * Gives what the last run gave.
 */
export function withoutGuesses(arena, id, stretch) {
  const guessed = async () => (await arena.get(id, "InputTiming")).guessed;
  return until("a stretch with no guessed input", async () => {
    const before = await guessed();
    const outcome = await stretch();
    return (await guessed()) === before && outcome;
  });
}
