// Runs the built programs. Each ends with the test that started it.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

import { until } from "./wait.js";

const folders = [];
process.on("exit", () => folders.forEach((folder) => rmSync(folder, { recursive: true, force: true })));

export function temporaryFolder() {
  folders.push(mkdtempSync(join(tmpdir(), "shardless-")));
  return folders.at(-1);
}

/** A name with a slash is a path already. */
export function programPath(name) {
  if (name.includes("/")) return name;
  const variable = `${name.toUpperCase()}_PROGRAM`;
  if (!process.env[variable]) throw new Error(`${variable} is not set; run this test through ctest`);
  return process.env[variable];
}

/** The options of a test that runs hello. A strict build always has it. */
export const withHello = { skip: !process.env.HELLO_PROGRAM && "hello is built only with EnTT" };

export class Program {
  output = "";
  log = "";
  #child;
  #hasEnded = false;

  constructor(t, name, flags) {
    const folder = (this.folder = temporaryFolder());
    this.#child = spawn(programPath(name), flags, { cwd: folder, env: { ...process.env, TMPDIR: folder } });
    this.#child.stdout.setEncoding("utf8").on("data", (text) => (this.output += text));
    this.#child.stderr.setEncoding("utf8").on("data", (text) => (this.log += text));
    /** Gives the exit code, or null after a signal that was not handled. */
    this.ended = once(this.#child, "close").then(([code]) => {
      this.#hasEnded = true;
      return code;
    });
    t.after(() => this.stop());
    // Node skips that hook if an earlier one has failed.
    t.signal.addEventListener("abort", () => this.#child.kill());
  }

  get pid() {
    return this.#child.pid;
  }

  /** Gives the first match of `pattern` in the log. */
  async waitForLog(pattern) {
    try {
      await until(pattern, () => pattern.test(this.log) || this.#hasEnded);
    } catch (error) {
      throw new Error(`${error.message} in:\n${this.log}`, { cause: error });
    }
    const match = pattern.exec(this.log);
    if (!match) throw new Error(`the program ended without logging ${pattern}:\n${this.log}`);
    return match;
  }

  stop(signal = "SIGTERM") {
    this.#child.kill(signal);
    return this.ended;
  }
}

/** Serves a game, on free ports unless `flags` name others. Its `url` is like http://127.0.0.1:1234. */
export async function startGame(t, name, flags = []) {
  const defaults = Object.entries({ "--threads": "1", "--port": "0", "--http-port": "0" });
  const game = new Program(t, name, [...defaults.filter(([flag]) => !flags.includes(flag)).flat(), ...flags]);
  [, game.url] = await game.waitForLog(/(https?:\/\/[\d.]+:\d+)\D/);
  return game;
}
