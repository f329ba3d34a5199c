// Follows the tutorial on the installed .deb. A sample whose first line names a file is that file from then on.

import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import test from "node:test";

import { launchChromium } from "../web/support/chromium.js";
import { temporaryFolder } from "../web/support/game.js";
import { assertServesBots, build, repository, run } from "./support.js";

test("the tutorial leads to a predicted game on two workers", async (t) => {
  const folder = temporaryFolder();
  const hashes = new Set();
  const tutorial = readFileSync(join(repository, "docs/guide/tutorial.md"), "utf8");
  for (const [, language, text] of tutorial.matchAll(/^```(\w+)\n(.*?)^```/gms)) {
    if (language !== "sh") {
      const path = join(folder, /^(?:\/\/|#|<!--) ([\w./]+)/.exec(text)[1]);
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, text);
    }
    if (text.includes("cmake --build")) assert.doesNotMatch(build(folder), /warning/i);
    for (const [command] of text.matchAll(/^build\/server --ticks [^#\n]*/gm))
      hashes.add(/"state_hash": ?"(\w+)"/.exec(run(folder, ...command.trim().split(" ")))[1]);
  }
  assert.equal(hashes.size, 1);

  const browser = await launchChromium(t);
  const server = await assertServesBots(t, folder, ["--workers", "2", "--cells", "16", "--web-root", join(folder, "web")]);
  const page = await browser.open(server.url);
  await page.getByText(/ahead/).waitFor();
  await page.keyboard.down("ArrowRight");
  await page.getByText(/^x [2-9]\d\b.* [1-9]\d* ticks ahead/).waitFor();
});
