import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { temporaryFolder } from "./support/game.js";
import { colours, inspect, numberIn } from "./support/inspector.js";
import { until } from "./support/wait.js";

async function inView(inspector) {
  return numberIn(await inspector.sees("#in-view", /in view/));
}

test("a split is marked on the map as it happens", async (t) => {
  // A quarter of these birds is just short of what makes a cell split.
  const inspector = await inspect(t, "flock", ["--birds", "32600", "--side", "1000", "--seed", "1", "--paused"]);
  const cellsBefore = await inspector.total("Cells");
  assert.equal((await inspector.pixels(colours.split)).count, 0);

  await until("a split", async () => {
    await inspector.step(20);
    return (await inspector.total("Cells")) > cellsBefore;
  });
  await inspector.sees("#changes li", /cells? split/);
  await inspector.seesColour(colours.split);
  await inspector.sees("#legend", `Worker 0${await inspector.total("Cells")} cells`);
});

test("a crowd shows as density from afar, and as entities from near by", async (t) => {
  const inspector = await inspect(t, "flock", ["--birds", "20000", "--cells", "16", "--paused"], {
    hasTouch: true,
  });
  const { page } = inspector;
  const map = await page.locator("#canvas").boundingBox();
  const [x, y] = [map.x + map.width / 2, map.y + map.height / 2];
  const fit = async () => {
    await page.keyboard.press("0");
    await inspector.sees("#in-view", "20,000 in view");
    await inspector.sees("#legend", "Density");
  };
  const seesPart = async () => {
    await inspector.sees("#legend", "Velocity");
    await inspector.seesColour(colours.dot);
    assert.ok((await inView(inspector)) < 12_000);
  };

  await t.test("by the wheel", async () => {
    await fit();
    await page.mouse.move(x, y);
    for (let turn = 0; turn < 3; turn++) await page.mouse.wheel(0, -300);
    await seesPart();
  });

  await t.test("with ghosts, if they are switched on", async () => {
    await page.getByRole("checkbox", { name: "Ghosts" }).check();
    await inspector.sees("#legend", /Ghosts[1-9]/);
    await page.getByRole("checkbox", { name: "Entities" }).uncheck();
    await until("no dots", async () => (await inspector.pixels(colours.dot)).count === 0);
    await page.getByRole("checkbox", { name: "Entities" }).check();
  });

  await t.test("by a pinch", async () => {
    await fit();
    const touch = await page.context().newCDPSession(page);
    const fingers = (type, gap) =>
      touch.send("Input.dispatchTouchEvent", {
        type,
        touchPoints: gap
          ? [
              { x: x - gap, y },
              { x: x + gap, y },
            ]
          : [],
      });
    await fingers("touchStart", 30);
    await fingers("touchMove", 180);
    await fingers("touchEnd");
    await seesPart();
  });

  await t.test("by keys, which also select", async () => {
    await fit();
    for (const key of "m++++") await page.keyboard.press(key);
    await seesPart();
    await page.keyboard.press("Enter");
    await inspector.sees("#entity-id", /^[0-9a-f]{16}$/);
  });

  await t.test("a drag takes it along", async () => {
    const before = await inspector.seesColour(colours.selection);
    await page.mouse.move(x, y);
    await page.mouse.down();
    await page.mouse.move(x + 100, y + 50);
    await page.mouse.up();
    await until("the selection to move", async () => {
      const after = await inspector.pixels(colours.selection);
      return Math.hypot(after.x - before.x - 100, after.y - before.y - 50) < 3;
    });
  });
});

test("a clicked entity shows its fields as they change, and can be followed", async (t) => {
  const inspector = await inspect(t, "flock", ["--birds", "1", "--paused"]);
  const canvas = inspector.page.locator("#canvas");
  const { x, y } = await inspector.seesColour(colours.dot);

  await canvas.click({ position: { x, y } });
  await inspector.sees("#entity-id", await inspector.page.locator("#found button").innerText());
  const start = await inspector.value("Position.x");

  await inspector.press("Follow");
  await inspector.press("Resume");
  await until("the bird to fly", async () => (await inspector.value("Position.x")) !== start);
  const { width, height } = await canvas.boundingBox();
  const ring = await inspector.seesColour(colours.selection);
  assert.ok(Math.hypot(ring.x - width / 2, ring.y - height / 2) < 3, JSON.stringify(ring));
});

test("a 3D world shows in three planes, and by slices", async (t) => {
  const file = join(temporaryFolder(), "atoms.data");
  const box = ["x", "y", "z"].map((axis) => `0 40 ${axis}lo ${axis}hi`);
  const atoms = ["1 1 10 5 0", "2 1 20 20 20", "3 1 30 35 20", "4 1 10 30 39"];
  writeFileSync(file, ["Four atoms", "4 atoms", "1 atom types", ...box, "Atoms", ...atoms, ""].join("\n"));
  const inspector = await inspect(t, "melt", [file, "--paused"]);
  const { page } = inspector;
  await inspector.sees("#in-view", "4 in view");

  await page.getByLabel("Slice").check();
  await inspector.sees("#in-view", "2 in view");
  await page.getByRole("radio", { name: "xz" }).check();
  await inspector.sees("#axes", "x across, z up");
  await inspector.sees("#in-view", "1 in view");
  await page.getByLabel("Thickness").fill("80");
  await inspector.sees("#in-view", "2 in view");
});

test("the page asks only for the status while nothing that it shows can change", async (t) => {
  const inspector = await inspect(t, "walkers", ["--paused"]);
  const asked = [];
  inspector.page.on("request", (request) => asked.push(new URL(request.url()).pathname.split("/api/")[1]));
  await inspector.selectFirstEntity();
  await inspector.showTab("Workers");
  await inspector.seesRows("Workers", (rows) => rows.length === 1);
  await inspector.press("Show the statistics");
  await until(
    "a second of only status",
    () => asked.length > 4 && asked.slice(-4).every((path) => path === "status"),
  );
});

test("ids are listed page by page, the map can show only a component's, and a table sorts", async (t) => {
  const inspector = await inspect(t, "walkers", ["--walkers", "300"]);
  const { page } = inspector;
  const ids = () => page.locator("#found button").allInnerTexts();
  const firstPage = await until("some ids", async () => (await ids()).length > 0 && ids());
  await page.getByRole("button", { name: "Next page" }).first().click();
  await until("higher ids", async () => (await ids())[0] > firstPage.at(-1));

  await page.locator("#find-component").selectOption("Reach");
  await page.getByText("Only these on the map").click();
  await until("an empty map", async () => (await inView(inspector)) === 0);

  await inspector.showTab("Systems");
  await inspector.seesRows("Systems", (rows) => rows[0]?.System === "walk");
  await page.getByRole("table", { name: "Systems" }).getByText("System", { exact: true }).click();
  await inspector.seesRows("Systems", (rows) => rows[0].System === "count");
});
