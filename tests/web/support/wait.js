import { setTimeout as sleep } from "node:timers/promises";

/** Generous, since the machine may be slow and busy. */
export const timeoutMs = 90_000;

/** Asks `check` until it gives something true, and returns that. */
export async function until(event, check) {
  const deadline = performance.now() + timeoutMs;
  for (;;) {
    const result = await check();
    if (result) return result;
    if (performance.now() > deadline) throw new Error(`waited in vain for ${event}`);
    await sleep(20);
  }
}
