import { writeFileSync } from "node:fs";
import { join } from "node:path";
import test from "node:test";

import { launchChromium } from "../web/support/chromium.js";
import { startGame, temporaryFolder } from "../web/support/game.js";
import { samples } from "../web/support/manual.js";

test("the browser client's sample of prediction moves an avatar", async (t) => {
  const browser = await launchChromium(t);
  const folder = temporaryFolder();
  writeFileSync(
    join(folder, "index.html"),
    `<!doctype html><link rel="icon" href="data:,"><script type="module">
    import { connect } from "/shardless/client.js";
    const client = await connect();
    const stick = () => ({ x: 1, y: 0 });
    const draw = (position) => (window.drawn = position);
    ${samples("js")[1]}</script>`,
  );
  const { url } = await startGame(t, "ferry", ["--web-root", folder]);
  const page = await browser.open(url);
  await page.waitForFunction(() => window.drawn?.x > 3);
});
