// hello's page, in Chromium.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import test from "node:test";

import { launchChromium } from "./support/chromium.js";
import { startGame, temporaryFolder, withHello } from "./support/game.js";
import { samples } from "./support/manual.js";
import { until } from "./support/wait.js";

async function openPlayer(browser, url) {
  const page = await browser.open(url, { viewport: { width: 800, height: 600 } });
  const name = (await page.getByText("(you)").textContent()).replace(" (you)", "");
  return { page, name };
}

/** What one player's page lists of another, if anything. */
async function sight(viewer, other) {
  const [text] = await viewer.page.locator("#players li", { hasText: other.name }).allTextContents();
  const [, verb, x, y] = /(walks|stands) at (-?\d+), (-?\d+)/.exec(text) ?? [];
  return verb && { verb, x: Number(x), y: Number(y) };
}

test("two players see each other walk and chat, and markup stays text", withHello, async (t) => {
  const browser = await launchChromium(t);
  const { url } = await startGame(t, "hello");
  const [ann, bob] = [await openPlayer(browser, url), await openPlayer(browser, url)];
  assert.match(ann.name, /^knight /);
  assert.match(bob.name, /^wizard /);

  const annStart = await until("Bob to see Ann", () => sight(bob, ann));
  await ann.page.keyboard.down("ArrowUp");
  await until("Ann to walk north", async () => {
    const { verb, x, y } = await sight(bob, ann);
    return verb === "walks" && x === annStart.x && y > annStart.y + 1;
  });
  await ann.page.keyboard.up("ArrowUp");
  await until("Ann to stand", async () => (await sight(bob, ann)).verb === "stands");

  const bobStart = await until("Ann to see Bob", () => sight(ann, bob));
  await bob.page.mouse.click(480, 300);
  await until("Bob to arrive in the east", async () => {
    const { verb, x } = await sight(ann, bob);
    return verb === "stands" && x > bobStart.x + 2;
  });

  const markup = '<img src="/x" onerror="document.title=1"><b>wasd</b>';
  await ann.page.keyboard.press("Enter");
  await ann.page.keyboard.insertText(markup);
  await ann.page.keyboard.press("Enter");
  assert.equal(await bob.page.locator("#lines li").textContent(), ann.name + markup);
  assert.equal(await bob.page.locator("#lines span *").count(), 0);

  // The ground is dark, and so is all of a figure but its bright parts.
  const brightPixels = await bob.page.evaluate(() => {
    const { data } = document.querySelector("canvas").getContext("2d").getImageData(380, 280, 40, 40);
    return data.filter((value, index) => index % 4 !== 3 && value > 150).length;
  });
  assert.ok(brightPixels > 100, "no figure is drawn in the middle");

  const api = `${url}/inspector/api/entities`;
  const { ids } = await (await fetch(`${api}?component=Model`)).json();
  const id = ids.find((id) => ann.name.endsWith(id.slice(0, 4)));
  const edit = { component: "Model", field: "name", value: markup };
  assert.ok((await fetch(`${api}/${id}`, { method: "POST", body: JSON.stringify(edit) })).ok);
  ann.name = `${markup} ${id.slice(0, 4)}`;
  await until("Ann's new name to be shown as text", () => sight(bob, ann));

  await ann.page.close();
  await until("Ann to be gone", async () => !(await sight(bob, ann)));
});

test("the manual's page shows a player walking", withHello, async (t) => {
  const browser = await launchChromium(t);
  const folder = temporaryFolder();
  writeFileSync(join(folder, "index.html"), samples("html")[0]);
  const { url } = await startGame(t, "hello", ["--web-root", folder]);
  const page = await browser.open(url);
  const texts = new Set();
  await until("it to move", async () => texts.add(await page.locator("pre").textContent()).size > 5);
  assert.match([...texts].at(-1), /^(knight|wizard) at -?\d+\.\d, -?\d+\.\d/);
});
