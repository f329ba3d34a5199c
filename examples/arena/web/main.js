// Joins the game as a new user.

import { connect } from "/shardless/client.js";

import { boardOf, element, showNotice } from "./hud.js";
import { killCamSeconds } from "./kill-cam.js";
import { ArenaMap } from "./map.js";
import { play } from "./match.js";
import { chosenConditions, setUpSliders } from "./network.js";

/** @import { Entity } from "/shardless/client.js" */

let applyConditions = () => {};
setUpSliders(() => applyConditions());
element("rejoin").addEventListener("click", () => location.reload());

// This and the prediction are exported for the browser's console: await import("./main.js")
export const client = await connect({ pastSeconds: killCamSeconds }).catch((error) => {
  showNotice("Cannot join", error.message, { isFinal: true });
  throw error;
});
applyConditions = () => (client.conditions = chosenConditions());
applyConditions();

client.on("disconnect", (reason) => {
  const isFinal = client.state === "ended";
  showNotice(isFinal ? "You are out of the game" : "Reconnecting…", reason, { isFinal });
});
client.on("reconnect", () => showNotice());

/** @type {Entity} */
const board = await new Promise((resolve) => {
  const stop = client.on("enter", () => {
    const found = boardOf(client);
    if (!found) return;
    stop();
    resolve(found);
  });
});
export const prediction = play(client, new ArenaMap(board.get("Layout")));
showNotice();
