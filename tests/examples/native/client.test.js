import assert from "node:assert/strict";
import { test } from "node:test";

import { Program } from "../../web/support/game.js";
import { until } from "../../web/support/wait.js";
import { startWithApi, stopCleanly } from "../../inspector/support.js";
import { screen, startDisplay } from "./display.js";

// From examples/arena/native/palette.hpp.
const colours = { server: 0xff60ff, killCam: 0xe82848, blue: 0x4894ff };

// The client must reach nothing of the desktop that the tests are run from.
delete process.env.DISPLAY;
Object.assign(process.env, {
  SDL_VIDEODRIVER: "x11,offscreen",
  SDL_RENDER_DRIVER: "software",
  SDL_FRAMEBUFFER_ACCELERATION: "0",
  DBUS_SESSION_BUS_ADDRESS: "disabled:",
  DBUS_SYSTEM_BUS_ADDRESS: "disabled:",
  XMODIFIERS: "@im=none",
});

async function assertEnds(client, exitCode, line) {
  assert.equal(await client.ended, exitCode, client.log);
  assert.match(client.log, new RegExp(`^arena_client: ${line}.*\n$`));
}

test("a bad flag or a missing display ends the client with one line that names the cause", async (t) => {
  const run = (...flags) => new Program(t, "arena_client", ["--server", "http://127.0.0.1:0", ...flags]);
  await assertEnds(run("--dance"), 2, "there is no flag '--dance'");
  await assertEnds(run("--delay"), 2, "--delay needs a value");
  await assertEnds(run("--loss", "nan"), 2, "--loss takes a number from 0 to 1, not 'nan'");
  await assertEnds(run("--user", "-1"), 2, "--user takes a whole number");
  await assertEnds(run("--server", "arena"), 2, "--server takes an address");
  await assertEnds(run(), 1, "there is no display");
});

test("a player moves, shoots and summons, sees the server's position lag, and gets a kill-cam", async (t) => {
  const display = await startDisplay(t);
  const { game, api } = await startWithApi(t, "arena", ["--ai", "0", "--cells", "16", "--idle-seconds", "600"]);
  const client = new Program(t, "arena_client", ["--server", game.url, "--delay", "120", "--check-rollback"]);
  const waitFor = (event, check) =>
    until(event, () => {
      assert.doesNotMatch(client.log, /arena_client:/);
      return check();
    });
  const avatar = async () => (await api.get("entities?component=Avatar")).ids[0];
  const body = await waitFor("the player", avatar);
  const read = (component) => api.component(body, component);
  const write = (component, field, value) => api.get(`entities/${body}`, { component, field, value });
  const isInTheMiddle = (place) => place !== null && Math.hypot(place.x, place.y) < 5;

  // The map's top row is free from end to end.
  await write("Position", "", { x: 4, y: 2, z: 0 });
  await waitFor("inputs to come in time", async () => (await read("InputBuffer").catch(() => null))?.gauge.usual_lag);
  await waitFor("the outline around the player", () => isInTheMiddle(display.find(colours.server)));
  assert.ok(isInTheMiddle(display.find(colours.blue, 100)));

  display.send(`mousemove ${screen.width / 2} ${screen.height / 2 + 100} keydown d`);
  await waitFor("the outline to fall behind", () => display.find(colours.server)?.x < -20);
  await waitFor("the player to move", async () => (await read("Position")).x > 6);
  display.send("keyup d");
  await waitFor("the outline to catch up", () => isInTheMiddle(display.find(colours.server)));
  assert.equal((await read("Position")).y, 2);
  assert.ok(Math.abs((await read("Look")).radians - Math.PI / 2) < 0.01);

  assert.equal((await read("Arms")).rifle.until, 0);
  await waitFor("the shot", async () => {
    // A trigger whose input comes late is not made up for.
    display.send("mousedown 1 mouseup 1");
    return (await read("Arms")).rifle.until > 0;
  });
  display.send("click --delay 0 3 key g q 3");
  await waitFor("the rocket", async () => (await read("Arms")).launcher.until > 0);
  await waitFor("the order", async () => (await read("Badge")).order === 2);
  const { followers } = await read("Squad");
  assert.equal(followers.length, 1);
  await waitFor("the outline to go", () => display.find(colours.server) === null);

  assert.equal(display.find(colours.killCam), null);
  await write("HitPoints", "value", 1);
  await waitFor("the kill-cam after a death in the lava", async () => {
    // The platform may be passing, and would carry the body for ever.
    await write("Position", "", { x: 35, y: 27, z: 0 });
    return display.find(colours.killCam);
  });
  await waitFor("the follower to be taken over", async () => (await avatar()) === followers[0].id);

  display.send("key Escape");
  assert.equal(await client.ended, 0, client.log);
  await waitFor("the player to leave", async () => (await avatar()) === undefined);
  await stopCleanly(game);
});

test("a kick, or a server that is not there, ends the client with the reason", async (t) => {
  await startDisplay(t);
  const { game } = await startWithApi(t, "arena", ["--ai", "0", "--blocks", "1", "--idle-seconds", "1"]);
  const idler = new Program(t, "arena_client", ["--server", game.url, "--websocket", "--patience", "90"]);
  const stray = new Program(t, "arena_client", ["--server", "http://127.0.0.1:0", "--patience", "0.2"]);
  await assertEnds(idler, 1, `disconnected from ${game.url}: .*idle for too long`);
  await assertEnds(stray, 1, "cannot join http://127.0.0.1:0: no connection within 0.2 s");
});
