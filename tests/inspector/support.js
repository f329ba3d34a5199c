import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { request } from "node:http";

import { programPath, startGame } from "../web/support/game.js";
import { until } from "../web/support/wait.js";

/** Unlike `fetch`, it sends any header and any path as they are. */
export function send(url, path, { method = "GET", headers = {}, body } = {}) {
  return new Promise((resolve, reject) => {
    request(url, { path, method, headers, agent: false }, async (response) => {
      let text = "";
      for await (const part of response.setEncoding("utf8")) text += part;
      resolve({ status: response.statusCode, headers: response.headers, text });
    })
      .on("error", reject)
      .end(body);
  });
}

export class Api {
  constructor(url) {
    this.url = url;
  }

  /** With a body it is a POST. */
  async call(path, body) {
    const options = body === undefined ? {} : { method: "POST", body: typeof body === "string" ? body : JSON.stringify(body) };
    const { status, text } = await send(this.url, `/inspector/api/${path}`, options);
    return { status, ...JSON.parse(text) };
  }

  /** Asks again while the world is away. */
  async get(path, body) {
    const answer = await until(path, async () => {
      const attempt = await this.call(path, body);
      return attempt.status !== 503 && attempt;
    });
    assert.equal(answer.status, 200, answer.error);
    return answer;
  }

  async step(ticks) {
    await this.get("step", { ticks });
    return this.statusWhen("the steps", (status) => status.steps_left === 0);
  }

  statusWhen(event, holds) {
    return until(event, async () => {
      const status = await this.get("status");
      return holds(status) && status;
    });
  }

  async component(id, name, query = "") {
    const { components } = await this.get(`entities/${id}${query}`);
    return components.find((component) => component.name === name).value;
  }
}

export async function startWithApi(t, name, flags) {
  const game = await startGame(t, name, flags);
  await game.waitForLog(/serving at/);
  return { game, api: new Api(game.url) };
}

/** A sanitizer's report shows in the exit code. */
export async function stopCleanly(game) {
  assert.equal(await game.stop(), 0, game.log);
}

/** The samples of /metrics by name and labels, once promtool has found no fault in them. */
export async function checkedMetrics(url) {
  const { status, text } = await send(url, "/metrics");
  assert.equal(status, 200);
  const check = spawnSync(programPath("promtool"), ["check", "metrics"], { input: text, encoding: "utf8" });
  assert.equal(check.status, 0, check.stderr);
  const samples = text.split("\n").filter((line) => line && !line.startsWith("#"));
  return Object.fromEntries(samples.map((line) => [line.replace(/ \S+$/, ""), Number(line.split(" ").at(-1))]));
}

export function sum(numbers) {
  return numbers.reduce((total, number) => total + number, 0);
}

export const wholeMap = "map?left=-10000&right=10000&bottom=-10000&top=10000";
