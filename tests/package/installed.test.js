// A new game on the installed .deb.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import test from "node:test";

import { launchChromium } from "../web/support/chromium.js";
import { assertComposeFileWorks } from "./compose.js";
import { assertServesBots, build, newGame, run } from "./support.js";

test("a new game", async (t) => {
  const folder = newGame();
  assert.doesNotMatch(build(folder, "-DCMAKE_CXX_FLAGS=-Wall -Wextra"), /warning/i);
  assert.match(readFileSync(join(folder, "build/CMakeCache.txt"), "utf8"), /^shardless_DIR:PATH=\/usr\/lib\//m);

  await t.test("passes its own test", () => {
    assert.match(run(folder, "ctest", "--test-dir", "build"), /0 tests failed out of 1/);
  });

  await t.test("serves bots, and a page in which a player finds a coin", async (t) => {
    const browser = await launchChromium(t);
    const server = await assertServesBots(t, folder);
    const page = await browser.open(server.url);
    assert.equal(await page.title(), "my_game");
    await page.getByText(/Coins: \d/).waitFor();
    const keys = ["ArrowRight", "ArrowDown", "ArrowLeft", "ArrowUp"];
    for (let leg = 0; (await page.textContent("p")).startsWith("Coins: 0"); ++leg) {
      assert.ok(leg < 40, "a long spiral has met no coin");
      await page.keyboard.press(keys[leg % keys.length], { delay: 300 + 150 * leg });
    }
    assert.match(await page.textContent("p"), /^Coins: [1-9]/);
  });

  await t.test("runs as the Compose file has it", (t) => assertComposeFileWorks(t, folder));

  await t.test("is not overwritten by another", () => {
    const { status, stderr } = spawnSync("shardless", ["new", folder], { encoding: "utf8" });
    assert.equal(status, 2);
    assert.match(stderr, /is no empty folder/);
  });
});
