// What the page says stays true while the world changes under it.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { Program, startGame, temporaryFolder, withHello } from "./support/game.js";
import { hasNats, inspect } from "./support/inspector.js";
import { joinAs, untilReady } from "./support/player.js";
import { until } from "./support/wait.js";

async function restart(t, { game }, name, flags) {
  await game.stop();
  return startGame(t, name, [...flags, "--http-port", new URL(game.url).port]);
}

test("Live returns at once from a tick that takes long to reach", async (t) => {
  const brake = join(temporaryFolder(), "brake");
  const flags = ["--world", "world.db", "--paused", "--brake", brake, "--recovery-seconds", "3600"];
  const inspector = await inspect(t, "troubles", flags);
  const { page, game } = inspector;
  await inspector.selectFirstEntity();
  await inspector.edit("Rock.weight", "1");
  await inspector.step(2000);
  await inspector.edit("Rock.weight", "0");
  await inspector.step(1);

  writeFileSync(brake, "");
  await page.getByLabel("Go to tick").fill("1999");
  await page.getByLabel("Go to tick").press("Enter");
  await until("the replay", () => game.output.includes("braking"));
  await inspector.press("Live");
  const map = page.waitForResponse(async (response) => /\/map\?/.test(response.url()) && (await response.json()).tick === 2002);
  await inspector.step(1);
  await map;
  await inspector.sees("#entity-place", "tick 2,002");
  // The page would have waited for 60 s, which are 600 of the replay's ticks.
  assert.ok(game.output.split("\n").length < 500);
});

test("[ goes to the tick before the one at which the world has just paused", async (t) => {
  const inspector = await inspect(t, "walkers", ["--world", "walkers.db"]);
  await inspector.page.locator("#timeline").waitFor();
  for (const key of ["p", "[", "["]) await inspector.page.keyboard.press(key);
  await inspector.sees("#state", "Paused");
  const tick = await inspector.total("Tick");
  await inspector.sees("#map-note", new RegExp(`^Saved world at tick ${(tick - 2).toLocaleString("en")}$`));
});

test("an edit shows for as long as it waits, also after a restart, and one that is dropped is told", async (t) => {
  const flags = ["--world", join(temporaryFolder(), "walkers.db"), "--paused"];
  const inspector = await inspect(t, "walkers", flags);
  const { page } = inspector;
  await inspector.selectFirstEntity();
  await inspector.edit("Walker.number", "22");
  await inspector.step(1);
  await inspector.edit("Walker.company", "33");
  await inspector.sees(".field .pending", "Becomes 33 in tick 2");

  await page.locator("#found button").nth(1).click();
  await inspector.seesValue("Walker.company", "0");
  assert.equal(await page.locator(".field .pending").count(), 0);
  await inspector.selectFirstEntity();
  await inspector.sees(".field .pending", "Becomes 33 in tick 2");

  const game = await restart(t, inspector, "walkers", flags);
  await page.reload();
  await inspector.selectFirstEntity();
  await inspector.sees(".field .pending", "Becomes 33 in tick 2");

  await restart(t, { game }, "walkers", [...flags, "--resume-before", "2"]);
  await inspector.sees(".field .dropped", "The change to 33 was dropped");
  assert.equal(await page.locator(".field :is(.pending, .dropped)").count(), 1);
  await inspector.edit("Walker.company", "34");
  await inspector.step(1);
  await inspector.seesValue("Walker.company", "34");
  assert.equal(await page.locator(".field :is(.pending, .dropped)").count(), 0);
});

test("clients are sorted and found over all pages and gateways", { skip: withHello.skip || !hasNats }, async (t) => {
  const inspector = await inspect(t, "hello", ["--workers", "1", "--gateways", "2", "--lease", "30"]);
  const { page } = inspector;
  const [, one, other] = await inspector.game.waitForLog(/(http:\S+)\/metrics[^]*(http:\S+)\/metrics/);
  const oldest = await joinAs(t, other, 5000);
  await untilReady(one);
  const bots = new Program(t, "hello_bots", ["--server", one, "--clients", "100", "--seconds", "600"]);
  await inspector.showTab("Clients");
  await inspector.sees(".client-list .figures", "Clients101");
  await inspector.seesRows("Clients", (rows) => rows.length === 100 && rows.every((row) => row.User !== "5000"));

  await inspector.press("Online");
  await inspector.seesRows("Clients", (rows) => rows[0].User === "5000");
  await page.getByLabel("Find a user").fill("500");
  await inspector.seesRows("Clients", (rows) => rows.length === 1 && rows[0].User === "5000");
  await page.getByLabel("Find a user").fill("777");
  await inspector.sees(".client-list .empty", "No connected user has 777 in their id");
  await page.getByLabel("Find a user").fill("");
  await inspector.seesRows("Clients", (rows) => rows.length === 100);

  await page.locator(".panel-tools").getByLabel("Next page").click();
  await inspector.seesRows("Clients", (rows) => rows.length === 1);
  oldest.close();
  await inspector.seesRows("Clients", (rows) => rows.length === 100);
  await bots.stop();
});

test("the chosen client is found again after the server has restarted", async (t) => {
  const inspector = await inspect(t, "troubles", []);
  const first = await joinAs(t, inspector.game.url, 7);
  await inspector.showTab("Clients");
  await inspector.press("7");
  await inspector.sees(".client header", "1 shape");
  first.close();
  await inspector.sees(".client header", "is no longer connected");

  await joinAs(t, (await restart(t, inspector, "troubles", [])).url, 7);
  await inspector.sees(".client header", "1 shape");
});

test("a fault is listed as text, and leads to its entity", async (t) => {
  const inspector = await inspect(t, "troubles", []);
  const rock = await inspector.selectFirstEntity();
  await inspector.edit("Rock.echoes", "true");
  await inspector.showTab("Faults");
  await inspector.seesRows("Dropped messages", (rows) => rows.some((row) => row["Unread message"] === "Echo"));
  (await joinAs(t, inspector.game.url, 7)).send("Pick", { index: 7 });
  await inspector.sees("#tabs .badge", "1");
  await inspector.edit("Rock.throws", "true");
  const [thrown, picked] = await inspector.seesRows("Recent faults", (rows) => rows.length === 2);
  assert.deepEqual([thrown.Entity, thrown.System, picked.User, picked.System], [rock, "crumble", "7", "choose"]);
  assert.match(thrown.Problem, /<b>crumbled<\/b>/);

  await inspector.page.getByRole("table", { name: "Recent faults" }).getByRole("button", { name: picked.Entity }).click();
  await inspector.sees("#entity-id", picked.Entity);
  await inspector.seesValue("Look.shade", "0");
});

test("a service shows the calls that it has given up", async (t) => {
  const inspector = await inspect(t, "troubles", []);
  await inspector.selectFirstEntity();
  await inspector.edit("Rock.prays", "true");
  await inspector.showTab("Services");
  await inspector.seesRows("Services", ([row]) => row?.Service === "oracle" && row["Given up"] === "1");
});
