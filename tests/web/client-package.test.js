// The client as a project gets it from npm pack.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import test from "node:test";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

import { startGame, temporaryFolder, withHello } from "./support/game.js";
import { samples } from "./support/manual.js";
import { timeoutMs } from "./support/wait.js";

const repository = fileURLToPath(new URL("../..", import.meta.url));

test("the package installs offline, and the manual's samples run and pass a strict type check", withHello, async (t) => {
  const project = temporaryFolder();
  const run = (program, ...flags) =>
    promisify(execFile)(program, flags, { cwd: project, timeout: 2 * timeoutMs }).then(
      ({ stdout }) => stdout,
      (error) => assert.fail(error.message + error.stdout),
    );
  const npm = (...flags) => run("npm", ...flags, "--offline", "--no-audit", "--cache", join(project, "cache"));
  writeFileSync(join(project, "package.json"), '{"type": "module"}');
  await npm("pack", join(repository, "web/client"));
  await npm("install", `./${readdirSync(project).find((name) => name.endsWith(".tgz"))}`);
  symlinkSync(join(repository, "node_modules/ws"), join(project, "node_modules/ws"));

  const { url } = await startGame(t, "hello");
  writeFileSync(join(project, "say.js"), samples("js")[0].replace("http://127.0.0.1:8080", url));
  assert.match(await run(process.execPath, "say.js"), /^[0-9a-f]{16} says hello from Node\nthe client has left\n$/);

  const [readme] = samples("js", "web/client/README.md");
  const leave = 'client.onMessage("Say", () => client.close());';
  writeFileSync(join(project, "readme.js"), readme.replace("http://127.0.0.1:8080", url) + leave);
  assert.match(await run(process.execPath, "readme.js"), /^hello$/m);

  writeFileSync(join(project, "typed.ts"), samples("ts")[0]);
  await run(
    join(repository, "node_modules/.bin/tsc"),
    "typed.ts",
    "--strict",
    "--noEmit",
    "--module",
    "nodenext",
    "--target",
    "es2022",
    "--skipDefaultLibCheck",
  );
});
