// The arena's page in Chromium, held against what the server has.

import assert from "node:assert/strict";
import test from "node:test";

import { orders } from "../../examples/arena/web/protocol.js";
import { joinArena, startArena, withoutGuesses } from "./support/arena.js";
import { launchChromium } from "./support/chromium.js";
import { until } from "./support/wait.js";

// It is small, since it is drawn without a GPU.
const viewport = { width: 800, height: 500 };

/** Gives what `read` makes of the exports of the page's main module. */
async function peek(page, read, argument) {
  const module = await page.evaluateHandle(() => import("/main.js"));
  return module.evaluate(read, argument);
}

const avatarOf = (page) => peek(page, ({ client }) => client.avatarId);
const sees = (page, selector, text) => page.locator(selector).filter({ hasText: text, visible: true }).waitFor();

/** How many pixels of a canvas have the colour of the red team. */
const redPixels = (page, selector) =>
  page.locator(selector).evaluate((canvas) => {
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    return data.filter((red, at) => at % 4 === 0 && red === 0xff && data[at + 1] === 0x5d).length;
  });

test("a player in the browser", async (t) => {
  const browser = await launchChromium(t);
  const arena = await startArena(t);
  const page = await browser.open(`${arena.url}/?delay=20`, { viewport });
  const first = await until("a body", () => avatarOf(page));
  const enemy = await joinArena(t, arena);
  const enemyId = enemy.client.avatarId;
  const place = async (id, x) => {
    await arena.set(id, "Position", { x, y: 45 });
    const isThere = ({ client }, { id, x }) => {
      const shown = client.entities.get(id)?.smooth("Position");
      return shown?.x === x && shown.y === 45;
    };
    await until("the page to show that", () => peek(page, isThere, { id, x }));
  };
  const serverX = async (id) => (await arena.get(id, "Position")).x;
  const pointAt = async (x) => {
    await page.mouse.move(viewport.width / 2 + x, viewport.height / 2);
    const id = await avatarOf(page);
    await until("the aim to arrive", async () => {
      const { aim_x, aim_y } = (await arena.get(id, "Controls")).input;
      return aim_x * x > 0 && Math.abs(aim_y) < 5;
    });
  };

  await t.test("walks under added delay, with no correction unless an input was guessed", async () => {
    assert.equal(await page.getByLabel("Added ping").inputValue(), "20");
    await page.getByLabel("Added ping").fill("120");
    await until("the ping to rise", async () => parseInt(await page.locator("#ping").textContent()) >= 110);
    const corrections = () => peek(page, ({ prediction }) => prediction.statistics.corrections);
    const settle = async () => {
      const tick = await peek(page, ({ prediction }) => prediction.tick);
      await until("the server's word", () => peek(page, ({ client }, tick) => client.tick > tick + 1, tick));
    };
    const walk = await withoutGuesses(arena, first, async () => {
      await place(first, 20);
      await settle();
      const before = await corrections();
      await page.keyboard.down("d");
      await until("it to walk", async () => (await serverX(first)) > 21);
      const lead = await peek(page, ({ client, prediction }) => prediction.position.x - client.avatar.get("Position").x);
      await page.keyboard.up("d");
      await settle();
      return { lead, corrections: (await corrections()) - before };
    });
    assert.equal(walk.corrections, 0);
    assert.ok(walk.lead > 0.4, `it is drawn only ${walk.lead} m ahead`);
    assert.equal(await peek(page, ({ prediction }) => prediction.state.Position.x), await serverX(first));
    await page.getByLabel("Added ping").fill("0");
  });

  await t.test("sees an enemy, and hurts it with a click", async () => {
    await place(first, 20);
    await place(enemyId, 26);
    await until("it to be drawn", async () => (await redPixels(page, "#field")) > 100);
    await pointAt(100);
    // A trigger whose input comes late is not made up for.
    await withoutGuesses(arena, first, async () => {
      await arena.set(enemyId, "HitPoints", { value: 100 });
      await page.mouse.down();
      await page.mouse.up();
      const tick = await peek(page, ({ prediction }) => prediction.tick);
      return until("the shot to land", async () => (await arena.ask("status")).tick > tick + 15);
    });
    assert.ok((await arena.get(enemyId, "HitPoints")).value <= 85);
    await arena.set(enemyId, "HitPoints", { value: 100_000, max: 100_000 });
  });

  await t.test("summons a follower, orders it away, and swaps bodies with it", async () => {
    await page.keyboard.press("q");
    await sees(page, "#followers", "1");
    const { ids } = await arena.ask("entities?component=Badge");
    const follower = ids.find((id) => id !== first && id !== enemyId);
    await pointAt(-160);
    await page.keyboard.press("2");
    await sees(page, "#order", "move");
    await until("it to obey", async () => (await serverX(follower)) < 14);
    assert.equal(orders[(await arena.get(follower, "Badge")).order], "move");
    await page.keyboard.press("e");
    await until("the swap", async () => (await avatarOf(page)) === follower && !(await arena.get(first, "Avatar")));
    await page.keyboard.press("3");
    await sees(page, "#order", "stop");
  });

  await t.test("is killed, and sees that again while playing on as the follower", async () => {
    const victim = await avatarOf(page);
    await place(victim, 30);
    assert.equal(await page.locator("#kill-cam").isVisible(), false);
    await arena.set(victim, "HitPoints", { value: 1 });
    enemy.input = { aim_x: 100, trigger: true };
    await until("the killer in the kill-cam", async () => (await redPixels(page, "#past")) > 10);
    enemy.input = {};
    await until("the next body", async () => (await avatarOf(page)) === first);
    await sees(page, "#kills-red", "1");
    const from = await serverX(first);
    await page.keyboard.down("a");
    await until("it to walk", async () => (await serverX(first)) < from - 1);
    await page.keyboard.up("a");
    await page.locator("#kill-cam").waitFor({ state: "hidden" });
  });

  await t.test("is told of being kicked, and can join again", async () => {
    const strict = await startArena(t, ["--idle-seconds", "1"]);
    await page.close();
    const idle = await browser.open(strict.url, { viewport });
    await sees(idle, "#notice", "idle for too long");
    await idle.getByRole("button", { name: "Join again" }).click();
    const connections = async () => {
      const [{ id }] = (await strict.ask("gateways")).gateways;
      return (await strict.ask(`gateways/${id}`)).connections;
    };
    await until("a second connection", async () => (await connections()) === 2);
  });
});
