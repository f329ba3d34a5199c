import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

import { Program, startGame, temporaryFolder } from "../web/support/game.js";

export const repository = fileURLToPath(new URL("../..", import.meta.url));

/** Gives all that the command has printed, and fails with that if the command does. */
export function run(folder, program, ...flags) {
  const { status, stdout, stderr, error } = spawnSync(program, flags, { cwd: folder, encoding: "utf8" });
  assert.equal(status, 0, `${program} ${flags.join(" ")}: ${error ?? stdout + stderr}`);
  return stdout + stderr;
}

export function build(folder, ...flags) {
  run(folder, "cmake", "-B", "build", ...flags);
  return run(folder, "cmake", "--build", "build");
}

/** In a folder with a space in its name, by the installed command. */
export function newGame() {
  const folder = join(temporaryFolder(), "my game");
  run(".", "shardless", "new", folder);
  return folder;
}

/** Gives the server, which runs on. */
export async function assertServesBots(t, folder, flags = []) {
  const server = await startGame(t, join(folder, "build/server"), flags);
  const bots = new Program(t, join(folder, "build/bot"), ["--server", server.url, "--clients", "2", "--seconds", "4"]);
  assert.equal(await bots.ended, 0, bots.log + server.log);
  assert.ok(JSON.parse(bots.output).updates_decoded > 20, bots.output);
  return server;
}
