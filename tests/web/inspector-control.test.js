import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";

import { connect, developmentTickets } from "../../web/client/src/client.js";
import { Program, temporaryFolder } from "./support/game.js";
import { hasNats, inspect, numberIn } from "./support/inspector.js";
import { until } from "./support/wait.js";

async function finalHash(t, flags) {
  const run = new Program(t, "walkers", [...flags, "--report", "-"]);
  assert.equal(await run.ended, 0, run.log);
  return JSON.parse(run.output).state_hash;
}

test("a world pauses, steps by as many ticks as are asked for, and resumes", async (t) => {
  const inspector = await inspect(t, "walkers", []);
  await inspector.selectFirstEntity();
  await inspector.press("Pause");
  await inspector.sees("#state", "Paused");
  const tick = await inspector.total("Tick");
  await inspector.seesValue("Walker.steps", String(tick));

  await inspector.page.keyboard.press("s");
  await inspector.seesValue("Walker.steps", String(tick + 1));
  await inspector.sees("#totals", (tick + 1).toLocaleString("en"));
  await inspector.step(25);
  await inspector.seesValue("Walker.steps", String(tick + 26));
  await inspector.sees("#state", "Paused");

  await inspector.press("Resume");
  await inspector.sees("#state", "Running");
  await until("more ticks", async () => (await inspector.total("Tick")) > tick + 26);
});

test("an edit waits for the next tick, keeps all its digits, and replays to the same hash", async (t) => {
  const world = join(temporaryFolder(), "walkers.db");
  const inspector = await inspect(t, "walkers", ["--world", world, "--paused", "--report", "-"]);
  const huge = "18446744073709551557";
  await inspector.step(3);
  await inspector.selectFirstEntity();

  await inspector.edit("Walker.company", "-1");
  await inspector.sees(".field .problem", "from 0 to 18446744073709551615");
  await inspector.edit("Walker.company", huge);
  await inspector.sees(".field .pending", `Becomes ${huge} in tick 4`);
  assert.equal(await inspector.value("Walker.company"), "0");

  await inspector.step(5);
  await inspector.seesValue("Walker.company", huge);
  assert.equal(await inspector.page.locator(".field .pending").count(), 0);

  assert.equal(await inspector.game.stop(), 0);
  const { state_hash: edited } = JSON.parse(inspector.game.output);
  assert.equal(await finalHash(t, ["--world", world, "--replay", "--replay-from", "0"]), edited);
  assert.notEqual(await finalHash(t, ["--ticks", "8"]), edited);
});

test("the timeline scrubs through the saved world, and returns to the live one", async (t) => {
  const inspector = await inspect(t, "walkers", ["--world", "walkers.db", "--paused"]);
  const { page } = inspector;
  await inspector.selectFirstEntity();
  await inspector.step(20);
  await inspector.press("Snapshot");
  await page.getByTitle("Snapshot of tick 20").waitFor();
  await inspector.step(20);
  await inspector.sees("#last-tick", "40");

  const slider = page.getByRole("slider", { name: "Tick of the saved world" });
  await slider.fill("30");
  await inspector.sees("#map-note", "Saved world at tick 30");
  await inspector.seesValue("Walker.steps", "30");
  await slider.fill("8");
  await slider.press("ArrowLeft");
  await inspector.sees("#map-note", "Saved world at tick 7");
  await inspector.seesValue("Walker.steps", "7");
  assert.ok(await inspector.field("Walker.steps").locator(".value").isDisabled());
  assert.equal(await inspector.total("Tick"), 40);

  await inspector.press("Live");
  await inspector.seesValue("Walker.steps", "40");
  await page.locator("#map-note").waitFor({ state: "hidden" });
});

test("in a game with strings and layers", { skip: !hasNats }, async (t) => {
  const inspector = await inspect(t, "herd", []);
  const { page } = inspector;

  await t.test("an entity is found by its component and by its id", async () => {
    await page.getByLabel("With component").selectOption("Animal");
    await inspector.sees("#found-count", "240 with Animal");
    const id = await page.locator("#found button").nth(5).innerText();
    const search = page.getByRole("searchbox");
    await search.fill("1");
    await search.press("Enter");
    await inspector.sees("#find-problem", "there is no entity");
    await search.fill(id);
    await search.press("Enter");
    await inspector.sees("#entity-id", id);
  });

  await t.test("a name that holds markup stays text", async () => {
    const markup = "<img src=x onerror=alert(1)><b>bold</b>";
    await inspector.edit("Animal.name", markup);
    await inspector.seesValue("Animal.name", `"${markup}"`);
    assert.equal(await page.locator("#entity :is(img, b)").count(), 0);
  });

  await t.test("the systems of all layers show with their times, and what they wait for", async () => {
    await inspector.showTab("Systems");
    const rows = await inspector.seesRows("Systems", (rows) => rows.length > 0);
    assert.deepEqual(rows.map((row) => row.System).sort(), ["count", "graze", "misbehave", "ponder"]);
    assert.match(rows.find((row) => row.System === "graze").Total, /^[\d.]+ (µs|ms|s)$/);
    await inspector.sees(".graph", "Layer mind, every 4 ticks");
    await page.locator(".graph").getByRole("button", { name: "misbehave" }).click();
    await inspector.sees(".access", "After graze (Animal)");
  });

  await t.test("the queues are listed", async () => {
    await inspector.showTab("Queues");
    await inspector.seesRows("Queues", (rows) => rows.some((row) => numberIn(row.Size) > 0));
  });
});

test("fields of every type are edited, and show what was typed", async (t) => {
  const inspector = await inspect(t, "medley", []);
  const client = await connect({ tickets: developmentTickets({ url: inspector.game.url }) });
  t.after(() => client.close());
  await inspector.selectFirstEntity();
  await inspector.press("Pause");
  await inspector.sees("#state", "Paused");

  const typed = {
    flag: "true",
    i64: "-9223372036854775807",
    f32: "-inf",
    f64: "-0.0",
    id: "00000000000000a1",
    "few[1]": "-7",
    maybe: '{"number":3,"text":"é\\n"}',
  };
  for (const [name, text] of Object.entries(typed)) await inspector.edit(`Medley.${name}`, text);
  await inspector.edit("Medley.table", "[{");
  await inspector.sees(".field .problem", "This is not JSON");
  await inspector.edit("Medley.table", '[{"key": "k", "value": [9007199254740993]}]');
  await inspector.sees(".field .pending", "9007199254740993");
  await inspector.step(1);

  await inspector.seesValue("Medley.table[0].value[0]", "9007199254740993");
  for (const [name, text] of Object.entries(typed))
    assert.equal(await inspector.value(`Medley.${name}`), text);
});
