// The client on its own, with the sockets that other systems have.

import assert from "node:assert/strict";
import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import test from "node:test";

import { Program, startGame, temporaryFolder } from "../web/support/game.js";
import { build, repository, run } from "./support.js";

const serverPackages = ["CLI11", "EnTT", "hwy", "nlohmann_json", "spdlog", "SQLite3", "TBB", "tomlplusplus"];
const withoutThem = serverPackages.map((name) => `-DCMAKE_DISABLE_FIND_PACKAGE_${name}=ON`);

async function assertClientsPlay(t, prefix) {
  const folder = temporaryFolder();
  cpSync(join(repository, "tests/package/clients"), folder, { recursive: true });
  build(folder, `-DCMAKE_PREFIX_PATH=${prefix}`, `-DREPOSITORY=${repository}`, ...withoutThem);
  assert.ok(readFileSync(join(folder, "build/CMakeCache.txt"), "utf8").includes(`shardless_DIR:PATH=${prefix}`));
  assert.doesNotMatch(run(folder, "ldd", "build/watcher", "build/hello_client"), /tbb|hwy|sqlite|nats|mpi|spdlog/);

  const ferry = await startGame(t, join(repository, "build/tests/compatibility/ferry"));
  const hello = await startGame(t, join(repository, "build/bin/hello"));
  for (const [name, flags, seen] of [
    ["watcher", [ferry.url], /crate 59/],
    ["hello_client", [hello.url, "2"], /is you/],
  ]) {
    const client = new Program(t, join(folder, "build", name), flags);
    assert.equal(await client.ended, 0, client.log);
    assert.match(client.output, seen);
  }
}

test("it builds and installs without the server's dependencies, and makes no call of Linux's", async (t) => {
  const [built, prefix] = [temporaryFolder(), temporaryFolder()];
  const options = ["-DSHARDLESS_BUILD_SERVER=OFF", "-DSHARDLESS_PORTABLE_SOCKETS=ON", "-DCMAKE_BUILD_TYPE=None"];
  run(repository, "cmake", "-GNinja", "-B", built, ...options, ...withoutThem);
  run(built, "cmake", "--build", ".");
  run(built, "cmake", "--install", ".", "--prefix", prefix);

  const files = new Set(run(built, "ninja", "-t", "deps").match(/(?<=^ {4})\/.*/gm));
  const own = [...files].filter((file) => file.startsWith(repository));
  assert.ok(own.length > 100, `only ${own.length} files`);
  const systemHeader = /^#include <(?!shardless\/|absl\/|boost\/|fmt\/|glm\/|openssl\/|(sodium|xxhash|zstd|stddef|stdint)\.h).*\.h>/m;
  assert.deepEqual(own.filter((file) => systemHeader.test(readFileSync(file, "utf8"))), []);
  await assertClientsPlay(t, prefix);
});

test("the tarball works wherever it is unpacked", async (t) => {
  const packages = join(repository, "build/packages");
  const prefix = temporaryFolder();
  const tarball = readdirSync(packages).find((name) => name.endsWith(".tar.gz"));
  run(prefix, "tar", "--extract", "--strip-components=1", "--file", join(packages, tarball));
  assert.match(run(prefix, "bin/shardless", "--version"), /^\d+\.\d+\.\d+\n$/);
  await assertClientsPlay(t, prefix);
});
