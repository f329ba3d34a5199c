import { connect, developmentTickets } from "../../../web/client/src/client.js";
import { until } from "./wait.js";

export function untilReady(url) {
  return until("readiness", async () => (await fetch(`${url}/readyz`)).ok);
}

/** Gives a client that has its avatar, and leaves with the test. */
export async function joinAs(t, url, user) {
  await untilReady(url);
  const client = await connect({ tickets: developmentTickets({ url, user }) });
  t.after(() => client.close());
  await until("the avatar", () => client.avatar);
  return client;
}
