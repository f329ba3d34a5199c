// Plays the ferry with the browser client. Usage: node visitor.js URL

import { connect, developmentTickets } from "../../../web/client/src/client.js";
import { Prediction } from "../../../web/client/src/shooter.js";

const nextFrame = () => new Promise((resolve) => setTimeout(resolve, 10));

const client = await connect({ tickets: developmentTickets({ url: process.argv[2], user: 42 }), patienceSeconds: 30 });
const crates = new Map();
client.on("enter", (entity) => {
  if (entity.has("Crate")) crates.set(entity.get("Crate").label, entity);
});
while (crates.size < 60 || !client.avatar) await nextFrame();
console.log(`${client.user} sees ${crates.size} crates`);

const { type, value } = await client.call("Note", { text: "ahoy", number: -5 }, { timeoutSeconds: 30 });
console.log(`${type} ${value.text} ${value.number}`);

const left = new Promise((resolve) => client.on("leave", (entity, why) => resolve([entity, why])));
client.send("Shove", { sunk: crates.get("crate 9").id });
const [sunk, why] = await left;
console.log(`${sunk.get("Crate").label} is ${why}`);

const prediction = new Prediction(client, {
  predicts: ["Position"],
  sample: () => ({ move: { x: 1, y: 0 } }),
  step(state, { input }) {
    state.Position.x += 0.25 * input.move.x;
  },
});
while (client.avatar.smooth("Position").x < 2 || prediction.position.x <= client.avatar.get("Position").x) {
  prediction.update();
  await nextFrame();
}
console.log("walked");

client.close();
console.log(await client.ended);
