// The CMake project that release 0.1 lets one write, on the installed .deb.

import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";
import test from "node:test";

import { startGame, temporaryFolder } from "../web/support/game.js";
import { build, repository, run } from "./support.js";

test("it builds, and its C program sees its game", async (t) => {
  const folder = temporaryFolder();
  cpSync(join(repository, "tests/compatibility/0.1"), folder, { recursive: true });
  build(folder);
  const game = await startGame(t, join(folder, "build/ferry"));
  assert.match(run(folder, "build/watcher", game.url), /^crate 59$/m);
});
