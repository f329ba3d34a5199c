// A new game that builds the engine with itself.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import test from "node:test";
import { pathToFileURL } from "node:url";

import { temporaryFolder } from "../web/support/game.js";
import { assertServesBots, build, newGame, repository, run } from "./support.js";

test("a new game fetches the engine from git, builds no more of it than it needs, and serves bots", async (t) => {
  // A repository of the files as they are, committed or not.
  const origin = temporaryFolder();
  const git = (...words) => run(repository, "git", `--git-dir=${origin}`, ...words);
  git("init", "--bare", "--initial-branch=main");
  git("--work-tree=.", "add", "--all");
  git("--work-tree=.", "-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "--message=All");

  const folder = newGame();
  // No other build in CI is without NATS and MPI, as the demo is.
  const options = ["-DSHARDLESS_WITH_NATS=OFF", "-DSHARDLESS_WITH_MPI=OFF"];
  const launcher = join(repository, "tests/package/reuse_object.sh");
  options.push(`-DCMAKE_CXX_COMPILER_LAUNCHER=${launcher}`, "-DCMAKE_BUILD_TYPE=None");
  build(folder, "-GNinja", `-DSHARDLESS_GIT=${pathToFileURL(origin)}`, ...options);
  const built = readFileSync(join(folder, "build/.ninja_log"), "utf8");
  assert.match(built, /shardless-build\/src\/libshardless_server\.a/);
  assert.doesNotMatch(built, /shardless-build\/(tests|examples|bench|src\/tool)/);
  assert.match(run(folder, "ctest", "--test-dir", "build"), /0 tests failed out of 1/);
  await assertServesBots(t, folder);
});
