// The browser client and the inspector, against a game with spaces.

import assert from "node:assert/strict";
import test from "node:test";

import { connect, developmentTickets } from "../../web/client/src/client.js";
import { Prediction } from "../../web/client/src/shooter.js";
import { startWithApi, wholeMap } from "../inspector/support.js";
import { startGame } from "./support/game.js";
import { colours, hasNats, inspect } from "./support/inspector.js";
import { until } from "./support/wait.js";

async function joinRooms(t, { url }, options = {}) {
  const client = await connect({ tickets: developmentTickets({ url }), ...options });
  t.after(() => client.close());
  await until("the open world", () => client.avatar && client.entities.size === 101);
  return client;
}

async function goTo(client, room) {
  const former = client.space;
  client.send("Go", { room });
  await until(`room ${room}`, () => client.space !== former && roomsInView(client).length === (room || 100));
  return client.space;
}

function roomsInView({ entities }) {
  return [...entities.values()].filter((entity) => entity.has("Prop")).map((prop) => prop.get("Prop").room);
}

test("a client is told of each space in turn, and never has two in view, even with loss", async (t) => {
  const client = await joinRooms(t, await startGame(t, "rooms"), { pastSeconds: 0.1 });
  client.conditions = { delayMs: 20, jitterMs: 20, loss: 0.2 };
  const { avatar } = client;
  const told = [];
  let mostRooms = 0;
  client.on("space", (space) => told.push(space));
  client.on("enter", () => (mostRooms = Math.max(mostRooms, new Set(roomsInView(client)).size)));

  const visited = [];
  for (const room of [50, 0, 49, 50, 0, 48]) visited.push(await goTo(client, room));
  assert.deepEqual(told, visited);
  assert.deepEqual([visited[1], visited[3]], [null, visited[0]]);
  assert.equal(mostRooms, 1);
  assert.equal(client.avatar, avatar);
  await until("the past to follow", () => client.past().space === client.space);

  client.conditions = {};
  client.reconnect();
  await until("the room again", () => told.length === visited.length + 2 && roomsInView(client).length === 48);
  assert.deepEqual(told.slice(-2), [null, visited.at(-1)]);
});

test("neither interpolation nor prediction glides into another space", async (t) => {
  const client = await joinRooms(t, await startGame(t, "rooms"), { extraDelaySeconds: 0.5 });
  let steppedIn;
  const prediction = new Prediction(client, {
    predicts: ["Position"],
    sample: () => ({}),
    step: (state, { avatar }) => (steppedIn = avatar.space),
    smoothingSeconds: 60,
  });
  const predictUntil = (event, holds) =>
    until(event, () => {
      prediction.update();
      return holds();
    });
  await predictUntil("the avatar", () => prediction.state && steppedIn === null);

  let drawn;
  client.on("change", ({ space }) => (drawn ??= space === null ? undefined : client.avatar.smooth("Position").y));
  client.send("Go", { room: 3 });
  await predictUntil("the room", () => steppedIn !== null && prediction.state?.Position.y === 51);
  assert.equal(steppedIn, client.space);
  assert.equal(drawn, 51);
  const reached = prediction.tick;
  await predictUntil("another tick", () => prediction.tick > reached);
  assert.equal(prediction.position.y, 51);
});

test("the API lists the spaces, and maps one at a time", async (t) => {
  for (const layout of [[], ["--cells", "4", ...(hasNats ? ["--workers", "2"] : [])]]) {
    const { game, api } = await startWithApi(t, "rooms", layout);
    await api.statusWhen("the rooms", ({ tick }) => tick > 2);
    const { count, ids } = await api.get("entities?component=shardless.Space&limit=1000");
    assert.equal(count, 50);
    const open = await api.get(`${wholeMap}&ghosts=1`);
    assert.equal(open.count, 100);

    const sizes = [];
    for (const space of ids) {
      const map = await api.get(`${wholeMap}&ghosts=1&space=${space}`);
      sizes.push(map.count);
      assert.equal((await api.get(`${wholeMap}&limit=0&space=${space}`)).count, map.count);
      assert.ok(map.cells.length <= 4 && map.entities.cell.every((cell) => cell >= 0));
      // So small a world is otherwise one cell.
      if (layout.length > 0) assert.ok(!map.cells.some(({ id }) => open.cells.some((cell) => cell.id === id)));
      if (map.count !== 2) continue;
      assert.deepEqual(map.ghosts.u, []);
      const { box } = await api.get(`extent?space=${space}`);
      assert.deepEqual([box.min.x, box.max.x, box.max.y], [5, 15, 5]);
    }
    assert.deepEqual(
      sizes.sort((a, b) => a - b),
      Array.from(ids, (_, index) => index + 1),
    );
    assert.equal((await api.get(`${wholeMap}&space=1`)).count, 0);
    assert.match((await api.call(`${wholeMap}&space=lobby`)).error, /hexadecimal/);
    await game.stop();
  }
});

test("the page offers spaces by pages, and goes to that of an entity that is opened or followed", async (t) => {
  const inspector = await inspect(t, "rooms", ["--cells", "4"]);
  const { page } = inspector;
  const chooser = page.getByLabel("Space", { exact: true });
  const shows = (count) => inspector.sees("#in-view", new RegExp(`^${count} in view`));
  await inspector.sees("#space-count", "50 spaces");
  await shows(100);
  assert.equal(await chooser.locator("option").count(), 41);
  await page.locator("#space-count").getByLabel("Next page").click();
  await until("the second page", async () => (await chooser.locator("option").count()) === 11);

  const client = await joinRooms(t, inspector.game);
  const third = await goTo(client, 3);
  await page.getByLabel("Find by id").fill(client.avatarId);
  await page.keyboard.press("Enter");
  await shows(4);
  assert.equal(await chooser.inputValue(), third);

  await inspector.press("Follow");
  await goTo(client, 25);
  await shows(26);
  await inspector.seesColour(colours.selection);

  await chooser.selectOption("Open world");
  await shows(100);
  await until("the selection to go", async () => (await inspector.pixels(colours.selection)).count === 0);

  await page.getByLabel("Find by id").fill(third);
  await page.keyboard.press("Enter");
  await shows(3);

  await inspector.showTab("Clients");
  await inspector.press(client.user);
  await shows(26);
  await inspector.sees("#legend", "Sent to user");
});

test("the page of a game without spaces offers none", async (t) => {
  const { page } = await inspect(t, "rooms", ["--paused"]);
  await until("the list", async () => (await page.locator("#space-count span").first().textContent()) === "0 spaces");
  assert.equal(await page.getByLabel("Space", { exact: true }).isVisible(), false);
});
