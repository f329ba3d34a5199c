import { Camera } from "./camera.js";
import { Controls } from "./controls.js";
import { Effects } from "./effects.js";
import { element, showHud } from "./hud.js";
import { KillCam } from "./kill-cam.js";
import { wayBetween } from "./pen.js";
import { predict } from "./rules.js";
import { View } from "./view.js";

/** @import { Client } from "/shardless/client.js" */
/** @import { ArenaMap } from "./map.js" */

/** Half of it is about as far as the server shows enemies all round. */
const metresInView = 48;
const hudMs = 50;
const inputMs = 8;

/**
 * Ties the client to the page, for as long as that is open.
 * @param {Client} client
 * @param {ArenaMap} map
 */
export function play(client, map) {
  const canvas = /** @type {HTMLCanvasElement} */ (element("field"));
  const controls = new Controls(canvas);
  let aim = { x: 0, y: 0 };
  const prediction = predict(client, map, () => controls.sample(aim));
  const effects = new Effects(client, prediction, map);
  const [view, camera] = [new View(canvas, map, effects), new Camera()];
  const killCam = new KillCam(client, map, effects);

  /** @param {number} seconds */
  function draw(seconds) {
    const { entities, smoothTick: tick, user, avatar } = client;
    const { position, state } = prediction;
    if (!avatar || !position) return;
    const radians = Math.atan2(aim.y, aim.x);
    const own = state && { id: avatar.id, tick: prediction.smoothTick, centre: position, radians, dash: state.Dash };
    const outline = controls.showsServer ? avatar.get("Position") : undefined;
    view.draw({ entities, tick, user, centre: camera.follow(position, seconds), metres: metresInView, own, outline });
    aim = wayBetween(position, view.placeAt(controls.pointer));
  }

  requestAnimationFrame(function frame(ms) {
    requestAnimationFrame(frame);
    prediction.update();
    draw(ms / 1000);
    killCam.draw();
  });
  // Inputs must leave on time even if frames are slow.
  setInterval(() => document.hidden || prediction.update(), inputMs);
  setInterval(() => showHud(client, prediction), hudMs);
  return prediction;
}
