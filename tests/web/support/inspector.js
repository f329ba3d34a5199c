// The inspector's page, as a user sees and works it.

import { after } from "node:test";

import { launchChromium } from "./chromium.js";
import { startGame } from "./game.js";
import { until } from "./wait.js";

/** Of what is drawn on the map. */
export const colours = {
  dot: "#cfe3ff",
  selection: "#f2f6fc",
  split: "#ffe27a",
  moved: "#7ee7f5",
  interest: "#b9f26d",
};

/** Without NATS, neither workers nor the game `herd` are built. */
export const hasNats = "HERD_PROGRAM" in process.env;

/** Chromium logs every request that fails, even if the page expects that. */
const failedRequest = /^Failed to load resource.*\/inspector\/api\//;

// Starting a browser takes longer than most tests, so those of a file share one.
const browser = await launchChromium({ after }, { expectedErrors: [failedRequest] });

export async function openInspector(t, game, options) {
  const page = await browser.open(`${game.url}/inspector/`, options);
  t.after(() => page.close());
  return new Inspector(page, game);
}

/** Starts a game, and waits until its map shows. */
export async function inspect(t, name, flags, options) {
  const inspector = await openInspector(t, await startGame(t, name, flags), options);
  await inspector.sees("#in-view", /in view/);
  return inspector;
}

export function numberIn(text) {
  return Number(/-?\d[\d,.]*/.exec(text)[0].replaceAll(",", ""));
}

class Inspector {
  constructor(page, game) {
    this.page = page;
    this.game = game;
  }

  /** Waits until an element shows text that contains a string or matches a pattern, and gives that text. */
  async sees(selector, text) {
    return this.page.locator(selector).filter({ hasText: text, visible: true }).first().innerText();
  }

  press(name) {
    return this.page.getByRole("button", { name, exact: true }).click();
  }

  showTab(name) {
    return this.page.getByRole("tab", { name }).click();
  }

  async total(name) {
    return numberIn(await this.page.locator("#totals").getByLabel(name, { exact: true }).innerText());
  }

  async step(ticks) {
    const goal = (await this.total("Tick")) + ticks;
    await this.page.getByLabel("Ticks in a step").fill(String(ticks));
    await this.press("Step");
    await until(`tick ${goal}`, async () => (await this.total("Tick")) === goal);
  }

  /** Gives the entity's id. */
  async selectFirstEntity() {
    const first = this.page.locator("#found button").first();
    await first.click();
    await this.page.locator(".field").first().waitFor();
    return first.innerText();
  }

  field(name) {
    return this.page.locator(`.field[data-field="${name}"]`);
  }

  value(name) {
    return this.field(name).locator(".value").innerText();
  }

  seesValue(name, text) {
    return until(`${name} to be ${text}`, async () => (await this.value(name)) === text);
  }

  async edit(name, text) {
    const input = this.field(name).locator("input");
    if (!(await input.isVisible())) await this.field(name).locator(".value").click();
    await input.fill(text);
    await input.press("Enter");
    await until(
      "the answer to the edit",
      async () => (await input.isHidden()) || (await input.getAttribute("aria-invalid")) === "true",
    );
  }

  /** The rows of a table, each by its headings. */
  rows(label) {
    return this.page.getByRole("table", { name: label, exact: true }).evaluate((table) => {
      const [headings, ...rows] = [...table.rows].map((row) =>
        [...row.cells].map((cell) => cell.textContent),
      );
      return rows.map((row) => Object.fromEntries(headings.map((heading, index) => [heading, row[index]])));
    });
  }

  seesRows(label, check) {
    return until(`the rows of ${label}`, async () => {
      const rows = await this.rows(label);
      return check(rows) && rows;
    });
  }

  /** The pixels of the map that have about this colour: how many, and the middle of them. */
  pixels(hex) {
    return this.page.locator("#canvas").evaluate((canvas, hex) => {
      const colour = hex.match(/\w\w/g).map((digits) => parseInt(digits, 16));
      const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
      let [count, x, y] = [0, 0, 0];
      for (let pixel = 0; 4 * pixel < data.length; pixel++) {
        if (colour.some((level, channel) => Math.abs(data[4 * pixel + channel] - level) > 6)) continue;
        count++;
        x += (pixel % canvas.width) + 0.5;
        y += Math.floor(pixel / canvas.width) + 0.5;
      }
      return { count, x: x / count, y: y / count };
    }, hex);
  }

  seesColour(hex) {
    return until(`${hex} on the map`, async () => {
      const found = await this.pixels(hex);
      return found.count > 0 && found;
    });
  }
}
