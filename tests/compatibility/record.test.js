// Makes the saved world for a new release, in the folder RELEASE:
// FERRY_PROGRAM=$PWD/build/tests/compatibility/ferry RELEASE=$PWD/tests/compatibility/0.2 node --test tests/compatibility/record.test.js

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import test from "node:test";

import { connect, developmentTickets } from "../../web/client/src/client.js";
import { startGame } from "../web/support/game.js";
import { until } from "../web/support/wait.js";

test("a visit is recorded", async (t) => {
  const world = join(process.env.RELEASE, "world.db");
  assert.ok(!existsSync(world), "that release has been recorded");
  const game = await startGame(t, "ferry", ["--world", world, "--cells", "4"]);
  const client = await connect({ tickets: developmentTickets({ url: game.url, user: 42 }) });
  await until("all crates", () => client.entities.size === 61);
  client.send("Shove", { sunk: [...client.entities.values()].find((one) => one.get("Crate")?.label === "crate 9").id });
  client.send("Note", { text: "ahoy", number: -5 });
  const shoved = client.tick;
  await until("the crates to rest", () => client.tick > shoved + 60);
  assert.equal(await game.stop(), 0);
  client.close();
});
