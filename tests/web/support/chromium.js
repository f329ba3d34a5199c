import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

import { chromium } from "playwright-core";

import { timeoutMs } from "./wait.js";

function findChromium() {
  const folders = process.env.PATH.split(delimiter);
  const path = ["chromium", "chromium-browser", "google-chrome"]
    .flatMap((name) => folders.map((folder) => join(folder, name)))
    .find(existsSync);
  if (!path) throw new Error("there is no chromium on PATH");
  return path;
}

/**
 * Starts a browser that ends with the test `t`. The test fails if a page throws, logs an error that
 * matches none of `expectedErrors`, or asks any host but the one that served it. Call it before
 * starting a game, so that the pages are closed before they can miss their server.
 */
export async function launchChromium(t, { expectedErrors = [] } = {}) {
  const browser = await chromium.launch({
    executablePath: findChromium(),
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
    ],
  });
  const problems = [];
  t.after(async () => {
    await browser.close();
    assert.deepEqual(problems, []);
  });

  return {
    /** Opens a page with storage of its own. `options` are those of Playwright's newPage. */
    async open(url, options = {}) {
      const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, ...options });
      page.setDefaultTimeout(timeoutMs);
      page.on("pageerror", (error) => problems.push(`uncaught: ${error.stack}`));
      page.on("console", (message) => {
        const text = `${message.text()} (${message.location().url})`;
        if (message.type() === "error" && !expectedErrors.some((pattern) => pattern.test(text))) problems.push(text);
      });
      const checkHost = (request) => {
        const { protocol, host } = new URL(request.url());
        if (/^(http|ws)s?:$/.test(protocol) && host !== new URL(url).host) problems.push(`asked for ${request.url()}`);
      };
      page.on("request", checkHost).on("websocket", checkHost);
      await page.goto(url);
      return page;
    },
  };
}
