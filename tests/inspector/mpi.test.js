import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { Program, programPath, temporaryFolder } from "../web/support/game.js";
import { Api, sum, wholeMap } from "./support.js";

Object.assign(process.env, {
  MPIRUN_PROGRAM: "mpirun",
  OMPI_MCA_pml: "ob1",
  OMPI_MCA_btl: "self,vader",
  OMPI_MCA_oob_tcp_if_include: "lo",
});

test("rank 0 shows the cells of all ranks, which share one trace", async (t) => {
  const trace = join(temporaryFolder(), "trace.json");
  const ranks = ["-n", "2", "--oversubscribe", "--bind-to", "none", "--allow-run-as-root"];
  const flags = ["--cluster", "mpi", "--cells", "16", "--paused", "--http-port", "0", "--trace", trace];
  const mpirun = new Program(t, "mpirun", [...ranks, programPath("walkers"), ...flags]);
  const api = new Api((await mpirun.waitForLog(/(http:\S+)\/metrics/))[1]);
  await api.step(2);
  const { cells } = await api.get(wholeMap);
  assert.deepEqual(new Set(cells.map(({ worker }) => worker)), new Set([0, 1]));
  assert.equal(sum(cells.map(({ entities }) => entities)), 64);
  assert.equal(await mpirun.stop("SIGUSR1"), 0, mpirun.log);
  const ticks = JSON.parse(readFileSync(trace, "utf8")).filter(({ name }) => name === "tick");
  assert.deepEqual(ticks.map(({ args }) => `${args.worker}:${args.tick}`).sort(), ["0:1", "0:2", "1:1", "1:2"]);
});
