// The client in Node, against real servers.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { get } from "node:http";
import { join } from "node:path";
import test from "node:test";

import { WebSocket } from "ws";

import { connect, developmentTickets } from "../../web/client/src/client.js";
import { programPath, startGame, temporaryFolder, withHello } from "./support/game.js";
import { assertSameFields } from "./support/medley.js";
import { until } from "./support/wait.js";

async function joinGame(t, { url }, { user, ...options } = {}) {
  const client = await connect({ tickets: developmentTickets({ url, user }), ...options });
  t.after(() => client.close());
  return client;
}

function collect(client, method, name) {
  const got = [];
  client[method](name, (...values) => got.push(values.length === 1 ? values[0] : values));
  return got;
}

/** Passes each packet that arrives through `arriving`, and sends only those that `leaving` allows. */
function meddlingSocket({ arriving = (data) => data, leaving = () => true }) {
  return class extends WebSocket {
    emit(event, data, ...rest) {
      const passed = event === "message" ? arriving(data) : data;
      return passed === null ? false : super.emit(event, passed, ...rest);
    }
    send(data) {
      if (leaving()) super.send(data);
    }
  };
}

const zeros = {
  ...{ flag: false, i8: 0, u8: 0, i16: 0, u16: 0, i32: 0, u32: 0, i64: 0n, u64: 0n, f32: 0, f64: 0, mood: 0, id: null },
  ...{ vector: { x: 0, y: 0 }, text: "", table: [], maybe: null, few: [0, 0, 0], many: Array(33).fill(0) },
};
const highs = {
  ...{ flag: true, i8: 127, u8: 255, i16: 32767, u16: 65535, i32: 2 ** 31 - 1, u32: 2 ** 32 - 1, mood: 7 },
  ...{
    i64: 2n ** 63n - 1n,
    u64: 2n ** 64n - 1n,
    f32: Math.fround(3e38),
    f64: Number.MAX_VALUE,
    id: "fedcba9876543210",
  },
  ...{ vector: { x: 1.5, y: -2.25 }, text: "é€😀 <b>", maybe: { number: 9, text: "nine" }, few: [-1, 0, 1] },
  table: [
    { key: "a", value: [1n, -(2n ** 53n) - 1n] },
    { key: "b", value: [] },
  ],
  many: Array.from({ length: 33 }, (_, index) => 7 * index),
};
const lows = {
  ...zeros,
  i8: -128,
  i16: -32768,
  i32: -(2 ** 31),
  i64: -(2n ** 63n),
  f32: -0,
  f64: 5e-324,
  id: "0000000000000001",
};

test("with a game of every type", async (t) => {
  const game = await startGame(t, "medley");

  await t.test("each field reaches the server with its value, and comes back the same", async (t) => {
    const client = await joinGame(t, game);
    const heard = collect(client, "onMessage", "Heard");
    const relaxed = { i64: -5, u8: 3n, many: new Uint8Array(33) };
    for (const medley of [highs, lows, undefined, relaxed]) client.send("Medley", medley);
    await until("the answers", () => heard.length === 4);
    for (const [index, expected] of [highs, lows, zeros, { ...zeros, i64: -5n, u8: 3 }].entries()) {
      assertSameFields(expected, heard[index].fields.split("\t").slice(1));
      assert.deepEqual(heard[index].medley, expected);
    }
  });

  await t.test("a mistake is named, and the connection goes on", async (t) => {
    const client = await joinGame(t, game);
    const mistakes = [
      [{ i8: 128 }, /Medley.i8 must be an integer from -128 to 127, but is 128/],
      [{ u32: 0.5 }, /Medley.u32 must be an integer/],
      [{ u64: 2 ** 53 }, /from 2\^53 a BigInt/],
      [{ f64: NaN }, /Medley.f64 must be a finite number/],
      [{ vector: { y: 1e39 } }, /Medley.vector.y must be a finite number of 32 bits/],
      [{ flag: 1 }, /true or false/],
      [{ id: 7 }, /an entity's id or null/],
      [{ few: [1] }, /Medley.few must be an array of 3, but is an array of 1/],
      [{ table: [{ key: 5 }] }, /Medley.table\[0\].key must be a string/],
      [{ vector: [1, 2] }, /Medley.vector must be an object/],
      [{ flog: true }, /Medley has no field flog; it has flag, i8/],
    ];
    for (const [medley, cause] of mistakes) assert.throws(() => client.send("Medley", medley), cause);
    assert.throws(() => client.send("Blip", { text: "x".repeat(8000) }), /a Blip of 8002 bytes; 8000 is the most/);
    assert.throws(() => client.send("Heard"), /takes no Heard; it has Blip, Medley, Populate, Question/);
    assert.throws(() => client.onMessage("Medley", () => {}), /sends no Medley/);
    assert.throws(() => client.on("Heard", () => {}), /there is no event Heard/);
    await assert.rejects(client.call("Question", {}, { timeoutSeconds: 61 }), /at most 60/);
    const avatar = await until("the avatar", () => client.avatar);
    assert.throws(() => avatar.get("Pace"), /replicates no Pace; it has Position, Bag/);
    assert.equal(client.statistics.connections, 1);
  });

  await t.test("a call gives its reply, or fails at its time-out or with its connection", async (t) => {
    const client = await joinGame(t, game);
    const patient = { timeoutSeconds: 60 };
    assert.deepEqual(await client.call("Question", { number: 21 }, patient), {
      type: "Question",
      value: { number: 42 },
    });
    await assert.rejects(
      client.call("Question", { number: 0 }, { timeoutSeconds: 0.05 }),
      /no reply: 0.05 s have passed/,
    );
    const cutOff = client.call("Question", { number: 0 }, patient);
    client.reconnect();
    const waiting = client.call("Question", { number: 1 }, patient);
    await assert.rejects(cutOff, /no reply: the client has asked for another connection/);
    assert.equal((await waiting).value.number, 2);
    await client.close();
    await assert.rejects(client.call("Question", { number: 1 }), /no reply: the client has left/);
  });

  await t.test("it learns its user and avatar, and gets a hook's bytes, the cells and statistics", async (t) => {
    const client = await joinGame(t, game, { user: 2n ** 64n - 2n });
    const [bytes, reports] = [collect(client, "on", "bytes"), []];
    const stopWatching = client.watchCells((report) => reports.push(report));
    await until("all of them", () => client.avatar && bytes.length > 0 && reports.length > 0);
    stopWatching();
    assert.deepEqual([client.user, client.tickHz], ["18446744073709551614", 60]);
    assert.deepEqual(bytes, [Uint8Array.of(254, 255, 255, 255, 255, 255, 255, 255)]);
    assert.deepEqual(client.avatar.get("Position"), { x: 0, y: 0, z: 0 });
    const [{ cells, cellCount, tick }] = reports;
    assert.ok(
      tick > 0 &&
        cells.length === cellCount &&
        cells.every(({ bounds, worker }) => bounds.max.x > bounds.min.x && worker === 0),
    );
    await until("a gold piece that only its owner sees", () => client.avatar.get("Packed").gold !== 7);
    const { roundTripMs, packetsReceived, bytesSent, updates, loss } = client.statistics;
    assert.ok(Math.min(packetsReceived, bytesSent, updates) > 0 && roundTripMs >= 0 && loss === 0);
  });

  await t.test("reliable messages of any size come once and in order, though packets are lost both ways", async (t) => {
    let [arrived, left] = [0, 0];
    const lossy = meddlingSocket({
      arriving: (data) => (++arrived % 23 === 0 ? null : data),
      leaving: () => ++left % 5 !== 0,
    });
    const client = await joinGame(t, game, { WebSocket: lossy });
    const heard = collect(client, "onMessage", "Heard");
    const texts = Array.from({ length: 40 }, (_, index) => String(index).repeat(index === 20 ? 10_000 : index));
    for (const text of texts) client.send("Medley", { text });
    await until("the answers", () => heard.length === texts.length && client.statistics.sendQueue === 0);
    assert.deepEqual(
      heard.map(({ medley }) => medley.text),
      texts,
    );
    assert.ok(client.statistics.loss > 0);
  });

  await t.test("an unreliable message goes there and back, whole or in fragments", async (t) => {
    const client = await joinGame(t, game);
    const blips = collect(client, "onMessage", "Blip");
    for (const text of ["short", "0123456789".repeat(500)]) {
      await until("the echo", () => blips.some((blip) => blip.text === text) || client.send("Blip", { text }));
    }
  });

  await t.test("a kick, or the same user's next connection, ends it for good", async (t) => {
    const first = await joinGame(t, game, { user: 5 });
    const reasons = collect(first, "on", "disconnect");
    await until("the avatar", () => first.avatar);
    const second = await joinGame(t, game, { user: 5 });
    assert.equal(await first.ended, "the user has connected again");
    assert.deepEqual([first.state, ...reasons], ["ended", "the user has connected again"]);
    second.send("Question", { number: -1 });
    assert.equal(await second.ended, "for rudeness");
  });

  await t.test("a changed packet ends the connection, and the client makes another", async (t) => {
    let damages = false;
    const damaging = meddlingSocket({ arriving: (data) => (damages ? data.slice(0, -1) : data) });
    const client = await joinGame(t, game, { WebSocket: damaging });
    client.on("disconnect", () => (damages = false));
    damages = true;
    await until("another connection", () => client.statistics.connections === 2);
    assert.equal(client.problem, "a packet from the server does not decrypt");
  });

  await t.test("a listener that throws is reported, and neither it nor a removed one disturbs others", async (t) => {
    const uncaught = [];
    process.setUncaughtExceptionCaptureCallback((error) => uncaught.push(error.message));
    t.after(() => process.setUncaughtExceptionCaptureCallback(null));
    const client = await joinGame(t, game);
    const remove = client.on("change", () => {
      remove();
      throw new Error("a bug in the game");
    });
    const changes = collect(client, "on", "change");
    await until("more changes", () => changes.length > 5);
    assert.deepEqual([uncaught, client.statistics.connections], [["a bug in the game"], 1]);
  });

  await t.test("it answers the server while no timer runs, as in a hidden tab", async (t) => {
    t.mock.method(globalThis, "setInterval", () => {});
    const client = await joinGame(t, game);
    await until("many answers", () => client.statistics.packetsSent > 30);
  });

  await t.test("1,500 walkers enter once each and keep moving", async (t) => {
    const client = await joinGame(t, game);
    const entered = collect(client, "on", "enter");
    const changes = new Map();
    client.on("change", (entity) => changes.set(entity, (changes.get(entity) ?? 0) + 1));
    client.send("Populate", { walkers: 1500 });
    const walkers = () => entered.filter((entity) => !entity.has("Medley"));
    await until("all to move", () => walkers().filter((entity) => changes.get(entity) >= 10).length >= 1500);
    assert.equal(walkers().length, 1500);
    assert.ok(
      walkers().every((entity) => client.entities.get(entity.id) === entity && entity.smoothTick < client.tick + 30),
    );
  });
});

test("two players meet in hello, and one who leaves is heard to the end", withHello, async (t) => {
  const game = await startGame(t, "hello");
  const [ann, bob] = [await joinGame(t, game), await joinGame(t, game)];
  const [lines, departures] = [collect(ann, "onMessage", "Say"), collect(ann, "on", "leave")];
  const seen = await until("Bob", () => ann.entities.get(bob.avatarId));
  const start = seen.get("Position");
  await until(
    "Bob to walk north",
    () => seen.smooth("Position").y > start.y + 1 || bob.send("Walk", { direction: { y: 1 } }),
  );
  assert.deepEqual([seen.get("Rotation"), seen.get("Animation")], [{ radians: Math.fround(Math.PI / 2) }, { clip: 1 }]);
  bob.send("Say", { text: "bye" });
  await bob.close();
  await until("Bob to go", () => departures.length > 0);
  assert.deepEqual(lines, [{ text: "bye", speaker: seen.id }]);
  assert.deepEqual(departures, [[seen, "destroyed"]]);
});

test("it comes back to a restarted server, or to whichever gateway its next ticket names", withHello, async (t) => {
  let game = await startGame(t, "hello");
  const client = await joinGame(t, game, {
    tickets: (attempt) => developmentTickets({ url: game.url, user: 9 })(attempt),
  });
  const events = [];
  for (const name of ["enter", "leave", "disconnect", "reconnect"])
    client.on(name, (_, why) => events.push(why ?? name));

  for (const [signal, flags] of [
    ["SIGTERM", ["--http-port", new URL(game.url).port]],
    ["SIGKILL", []],
  ]) {
    const avatar = await until("the avatar", () => client.avatar);
    events.length = 0;
    await game.stop(signal);
    await until("the loss", () => client.state === "connecting");
    assert.equal(client.avatar, avatar);
    game = await startGame(t, "hello", flags);
    await until("a new avatar", () => client.avatar && client.avatar !== avatar);
    assert.deepEqual(events, ["disconnect", "reconnected", "reconnect", "enter"]);
  }
  assert.deepEqual([client.user, client.statistics.connections], ["9", 3]);
});

test("a page from another port of this machine may read a development token, and no other may", withHello, async (t) => {
  const { url } = await startGame(t, "hello");
  const reader = async (origin) => {
    const [answer] = await once(get(`${url}/token?user=1`, { headers: { origin } }), "response");
    return answer.resume().headers["access-control-allow-origin"];
  };
  assert.equal(await reader("http://localhost:5173"), "http://localhost:5173");
  assert.equal(await reader("https://game.example"), undefined);
});

test("a server with a key takes a minted token, and each failure to connect is named", withHello, async (t) => {
  const key = join(temporaryFolder(), "game.key");
  const tool = (...flags) => execFileSync(programPath("shardless"), flags, { encoding: "utf8", stdio: "pipe" });
  tool("key", key);
  const game = await startGame(t, "hello", ["--key-file", key]);
  const [, gateway] = await game.waitForLog(/connect to (\S+) by UDP/);
  const url = `${game.url.replace("http", "ws")}/play`;
  const mint = () => tool("token", "--key-file", key, "--user", "42", "--gateway", gateway);
  const spent = mint();
  const fresh = [spent];
  const client = await joinGame(t, game, { tickets: () => ({ token: fresh.pop() ?? mint(), url }) });
  assert.equal(client.user, "42");

  const token = mint();
  const failures = [
    [developmentTickets(game), /gives no development token: this server has a key/],
    [() => ({ token: new Uint8Array(5), url }), /a token has 2048 bytes, but this has 5/],
    [() => ({ token: new Uint8Array(2048), url }), /not one of netcode/],
    [() => ({ url }), /must have a token and a url/],
    [() => ({ token, url: `${url}ground?secret` }), /cannot open a WebSocket to ws:.*playground$/],
    [() => ({ token: spent, url }), /has seen the token before|finds the token expired/],
    [() => Promise.reject(new Error("the login is down")), /the login is down/],
  ];
  const failureOf = (tickets) => connect({ tickets, patienceSeconds: 0.2 }).catch((error) => error.message);
  for (const [tickets, cause] of failures) {
    // On a busy machine, patience can end before the first attempt does.
    await until(cause, async () => cause.test(await failureOf(tickets)));
  }
  await assert.rejects(connect({ tickets: () => new Promise(() => {}), signal: AbortSignal.timeout(1) }), {
    name: "TimeoutError",
  });
  await assert.rejects(connect({ url }), /connect has no option url/);
  assert.throws(() => developmentTickets({ url: "localhost:8080" }), /must start with http/);
  assert.throws(() => developmentTickets({ user: 2 ** 60 }), /has lost digits/);
});
