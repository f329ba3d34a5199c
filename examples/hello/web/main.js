// Joins the game as a new user, and ties it to the page.

import { connect } from "/shardless/client.js";

import { Controls } from "./controls.js";
import { addLine, showPlayers, showStatus, whenTyped } from "./panels.js";
import { Plaza } from "./plaza.js";

const client = await connect({ patienceSeconds: Infinity }).catch((error) => {
  showStatus(error.message);
  throw error;
});
const plaza = new Plaza(/** @type {HTMLCanvasElement} */ (document.querySelector("#plaza")));
const controls = new Controls(
  plaza,
  () => client.avatar?.get("Position"),
  (direction) => client.send("Walk", { direction }),
);

whenTyped((text) => client.send("Say", { text }));
client.onMessage("Say", ({ speaker, text }) => {
  addLine(speaker, client.entities.get(speaker), text);
  plaza.showSpeech(speaker, text);
});

setInterval(() => {
  showStatus(
    client.state === "ended" ? client.problem : client.state,
    client.state === "connected" ? client.statistics.roundTripMs : undefined,
  );
  showPlayers(client);
}, 200);

requestAnimationFrame(function draw() {
  plaza.draw(client, controls.target);
  requestAnimationFrame(draw);
});
