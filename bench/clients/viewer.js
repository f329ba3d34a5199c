// Watches the plaza at 60 frames a second through the JavaScript client. viewer.cpp is its counterpart.
// Usage: node viewer.js URL WALKERS TICKS

import { setTimeout as sleep } from "node:timers/promises";

import { connect, developmentTickets } from "../../web/client/src/client.js";

const frameHz = 60;
const [url, walkers, ticks] = [process.argv[2], ...process.argv.slice(3).map(Number)];

/** With the threads that compile and collect garbage. */
function cpuSeconds() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1e6;
}

const client = await connect({ tickets: developmentTickets({ url }), conditions: { delayMs: 50, loss: 0.01 } });
let [changes, frames, smoothing, sum] = [0, 0, 0, 0];
client.on("change", () => ++changes);

function smooth() {
  let drawn = 0;
  for (const entity of client.entities.values()) {
    const { x, y } = entity.smooth("Position");
    drawn += x + y + entity.smooth("Heading").radians;
  }
  return drawn;
}

async function runUntil(isDone) {
  let due = performance.now();
  for (const deadline = due + 120_000; !isDone(); ++frames) {
    if (client.state === "ended") throw new Error(client.problem);
    if (due > deadline) throw new Error(`it is stuck with ${client.entities.size} entities in view`);
    due = Math.max(due + 1000 / frameHz, performance.now());
    await sleep(due - performance.now());
    smoothing -= cpuSeconds();
    sum = smooth();
    smoothing += cpuSeconds();
  }
}

await runUntil(() => client.entities.size >= walkers);
// Histories take some seconds to reach their full length, and the compiler to finish.
const settled = client.tick + ticks / 2;
await runUntil(() => client.tick >= settled);

const [firstTick, began] = [client.tick, cpuSeconds()];
changes = frames = smoothing = 0;
await runUntil(() => client.tick >= firstTick + ticks);
const seconds = (client.tick - firstTick) / client.tickHz;
console.log(
  JSON.stringify({
    entities: client.entities.size,
    changes_per_second: changes / seconds,
    frames_per_second: frames / seconds,
    reading: (cpuSeconds() - began - smoothing) / seconds,
    frame: smoothing / frames,
    sum,
  }),
);
await client.close();
