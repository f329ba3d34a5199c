// Runs the Compose file's commands and health checks as processes on loopback, which needs no Docker.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";

import { parse } from "yaml";

import { Program, temporaryFolder } from "../web/support/game.js";
import { until } from "../web/support/wait.js";
import { repository, run } from "./support.js";

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

function natsConfigForThisMachine() {
  const config = readFileSync(join(repository, "deploy/nats.conf"), "utf8");
  assert.match(config, /^\s*sync_interval: always$/m);
  const knowsTheSetting = !/v2\.\d\./.test(run(".", "nats-server", "--version"));
  const path = join(temporaryFolder(), "nats.conf");
  writeFileSync(path, knowsTheSetting ? config : config.replace("sync_interval: always", ""));
  return path;
}

export async function assertComposeFileWorks(t, game) {
  const { services } = parse(readFileSync(join(repository, "deploy/compose.yaml"), "utf8"), { merge: true });
  const key = join(temporaryFolder(), "game.key");
  run(".", "shardless", "key", key);
  const ports = { 4222: await freePort(), 8222: await freePort(), 7777: await freePort() };

  async function start(service, program) {
    const own = { ...ports, 8080: await freePort() };
    const local = (word) =>
      word
        .replace(/\$\{\w+:-(.*?)\}/, "$1")
        .replace(/0\.0\.0\.0|(?<=\/\/)nats/, "127.0.0.1")
        .replace(/\b\d{4}\b/, (port) => own[port])
        .replace("/run/secrets/key", key)
        .replace("/etc/game/nats.conf", natsConfigForThisMachine)
        .replace("/data", temporaryFolder());
    const [kind, check, ...flags] = service.healthcheck.test.map(local);
    assert.equal(kind, "CMD");
    const isHealthy = () => spawnSync(check, flags).status === 0;
    assert.equal(isHealthy(), false);
    const started = new Program(t, program, service.command.map(local));
    await until(`the health of ${service.command}`, isHealthy);
    return started;
  }

  await start(services.nats, run(".", "which", "nats-server").trim());
  const server = join(game, "build/server");
  const workers = [];
  while (workers.length < services.worker.deploy.replicas) workers.push(await start(services.worker, server));
  const gateway = await start(services.gateway, server);

  const flags = ["--key-file", key, "--gateway", `127.0.0.1:${ports[7777]}`, "--clients", "2", "--seconds", "4"];
  const bots = new Program(t, join(game, "build/bot"), flags);
  assert.equal(await bots.ended, 0, bots.log + gateway.log);
  assert.ok(JSON.parse(bots.output).updates_decoded > 20, bots.output);
  for (const program of [gateway, ...workers]) assert.equal(await program.stop(), 0, program.log);
}
