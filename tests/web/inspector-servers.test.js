import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { Program, startGame, temporaryFolder, withHello } from "./support/game.js";
import { colours, hasNats, inspect, numberIn, openInspector } from "./support/inspector.js";
import { until } from "./support/wait.js";

test("the cells of a killed worker move to another process", { skip: !hasNats }, async (t) => {
  // While it is paused, nothing else moves a cell.
  const flags = "--birds 2000 --cells 16 --workers 3 --lease 3 --paused".split(" ");
  const inspector = await inspect(t, "flock", flags);
  await inspector.showTab("Workers");
  const [, victim] = await inspector.seesRows("Workers", (rows) => rows.length === 3);
  await inspector.sees("#legend", `Worker 1${victim.Cells} cells`);
  assert.equal((await inspector.pixels(colours.moved)).count, 0);

  process.kill(Number(victim.Process.split(":").at(-1)), "SIGKILL");
  await inspector.sees("#outage", "Waiting for the world");
  assert.ok(numberIn(await inspector.sees("#changes li", /cells moved/)) >= numberIn(victim.Cells));
  await inspector.seesColour(colours.moved);
  const rows = await inspector.seesRows("Workers", (rows) =>
    rows.every((row) => row.Process !== victim.Process),
  );
  assert.equal(
    rows.reduce((total, row) => total + numberIn(row.Entities), 0),
    2000,
  );
  await inspector.sees("#state", "Paused");
});

test("a chosen client's interest shows on the map, with what it is being sent", withHello, async (t) => {
  const inspector = await inspect(t, "hello", []);
  const bots = new Program(t, "hello_bots", [
    "--server",
    inspector.game.url,
    "--clients",
    "3",
    "--seconds",
    "600",
  ]);
  await inspector.showTab("Clients");
  const [first] = await inspector.seesRows("Clients", (rows) => rows.length === 3);
  assert.equal((await inspector.pixels(colours.interest)).count, 0);

  await inspector.press(first.User);
  await inspector.sees("#legend", `Sent to user ${first.User}3 entities`);
  await inspector.sees(".client header", "1 shape");
  await inspector.seesColour(colours.interest);
  await inspector.seesRows("Bytes by component", (rows) => rows.some((row) => row.Component === "Position"));

  await bots.stop();
  await inspector.sees(".client header", "is no longer connected");
  await until("the interest to go", async () => (await inspector.pixels(colours.interest)).count === 0);
});

test("the page says that its server is away, and shows the game that next answers there", async (t) => {
  const inspector = await inspect(t, "walkers", []);
  await inspector.game.stop();
  await inspector.sees("#outage", "The server is away");

  await startGame(t, "flock", ["--birds", "50", "--http-port", new URL(inspector.game.url).port]);
  await inspector.sees("#game-name", "flock");
  await inspector.sees("#in-view", "50 in view");
  assert.ok(await inspector.page.locator("#outage").isHidden());
});

test("the page asks for the token, or takes it from the address, and keeps it for the tab", async (t) => {
  const token = "0123456789abcdef+/0123456789abcdef";
  const file = join(temporaryFolder(), "token");
  writeFileSync(file, `${token}\n`, { mode: 0o600 });
  const game = await startGame(t, "walkers", ["--inspector-token-file", file]);
  const inspector = await openInspector(t, game);
  const { page } = inspector;
  const enter = async (text) => {
    await page.getByLabel("Token", { exact: true }).fill(text);
    await inspector.press("Open the inspector");
  };

  await enter("wröng");
  await inspector.sees("#token-dialog", "The server refused that token");
  await enter(token);
  await inspector.sees("#in-view", "64 in view");
  await page.reload();
  await inspector.sees("#in-view", "64 in view");

  await page.evaluate(() => sessionStorage.clear());
  await page.goto(`${game.url}/inspector/?again#token=${token}`);
  await inspector.sees("#in-view", "64 in view");
  assert.equal(page.url(), `${game.url}/inspector/?again`);
});
