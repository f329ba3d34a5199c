import { drawRocket } from "./figures.js";
import { along, colours, disc, line, ring, saltire, teams, wayBetween } from "./pen.js";
import { stretched } from "./protocol.js";
import { rifleShot, rocketTicks } from "./weapons.js";

/** @import { Client } from "/shardless/client.js" */
/** @import { Effect, Prediction } from "/shardless/shooter.js" */
/** @import { ArenaMap } from "./map.js" */
/** @import { Pen } from "./pen.js" */
/** @import { Point } from "./protocol.js" */

/**
 * @typedef {object} Flash
 * @property {number} tick
 * @property {number} ticks For how long it shows
 * @property {boolean} isPredicted
 * @property {Point} [step] Of a rocket
 * @property {(pen: Pen, share: number) => void} draw
 */

/** Enough for the kill-cam. */
const keptTicks = 360;
const maxFlashes = 4096;
/** By `Pulse::Kind`. */
const pulseColours = [colours.fire, colours.ice, colours.life];

/** Streaks, pulses and hit markers, and the player's own rockets. Each is kept with its tick, for the kill-cam. */
export class Effects {
  #client;
  /** @type {Flash[]} */
  #flashes = [];

  /**
   * @param {Client} client
   * @param {Prediction<any>} prediction
   * @param {ArenaMap} map
   */
  constructor(client, prediction, map) {
    this.#client = client;
    const teamOf = (/** @type {Effect} */ { entity }) => client.entities.get(entity)?.get("Team") ?? { id: 0 };
    prediction.onEffect("Streak", (effect) => {
      const { from, to } = effect.value;
      const team = teamOf(effect);
      const end = prediction.trace(rifleShot(from, to, team), effect.entity)?.point ?? to;
      this.#add(effect, 9, (pen, share) => drawStreak(pen, from, end, team.id, share));
    });
    prediction.onEffect("Pulse", (effect) => this.#add(effect, 28, (pen, share) => drawPulse(pen, effect.value, share)));
    prediction.onEffect("Hit", (effect) => {
      if (!client.entities.get(effect.value.target)?.has("HitPoints")) return;
      this.#add(effect, 18, (pen, share) => drawHitMarker(pen, effect.value.point, share));
    });
    prediction.onEffect("Launch", (effect) => this.#launch(effect, teamOf(effect).id, map), { isLocal: true });
    client.on("leave", (entity) => entity.has("Predicted") && this.#endRocket(entity.get("Rocket")));
    client.on("reconnect", () => (this.#flashes = []));
  }

  /**
   * @param {Pen} pen
   * @param {number} tick The one that is shown of the world
   * @param {number} [predictedTick] That of the player's body, in the live world
   */
  draw(pen, tick, predictedTick) {
    for (const flash of this.#flashes) {
      if (flash.step && predictedTick === undefined) continue;
      const share = ((flash.isPredicted ? (predictedTick ?? tick) : tick) + 1 - flash.tick) / flash.ticks;
      if (share >= 0 && share < 1) flash.draw(pen, share);
      pen.globalAlpha = 1;
    }
  }

  /**
   * @param {Effect} effect
   * @param {number} ticks
   * @param {Flash["draw"]} draw
   * @param {Point} [step]
   */
  #add({ tick, isPredicted }, ticks, draw, step) {
    const flashes = this.#flashes;
    flashes.push({ tick, ticks, isPredicted, step, draw });
    while (flashes.length > maxFlashes || flashes[0]?.tick + keptTicks < this.#client.tick) flashes.shift();
  }

  /**
   * The server's rocket comes a round trip late, so this one is drawn in its place.
   * @param {Effect} effect
   * @param {number} team
   * @param {ArenaMap} map
   */
  #launch(effect, team, map) {
    const { from, step } = effect.value;
    const way = wayBetween(from, map.cutAtWall(from, along(from, step, rocketTicks)));
    const ticks = Math.hypot(way.x, way.y) / Math.hypot(step.x, step.y);
    this.#add(effect, ticks, (pen, share) => drawRocket(pen, along(from, way, share), step, team), step);
  }

  /** @param {{step: Point} | undefined} rocket One of the player's that has gone */
  #endRocket(rocket) {
    const isSame = (/** @type {Point} */ { x, y }) => rocket && Math.hypot(x - rocket.step.x, y - rocket.step.y) < 1e-3;
    const { tick: heard } = this.#client;
    const flying = this.#flashes.find(({ step, tick, ticks }) => step && isSame(step) && tick + ticks > heard);
    // One that is fired in the same direction after it must fly on.
    if (flying && flying.tick < heard) flying.ticks = 0;
  }
}

/** @type {(pen: Pen, from: Point, to: Point, team: number, share: number) => void} */
function drawStreak(pen, from, to, team, share) {
  const muzzle = along(from, stretched(wayBetween(from, to), 0.85), 1);
  pen.globalAlpha = 1 - share;
  line(pen, muzzle, to, `${teams[team].colour}55`, 0.22);
  line(pen, muzzle, to, teams[team].light, 0.06);
  disc(pen, muzzle, 0.25 * (1 - share), colours.gold);
  disc(pen, to, 0.1 + 0.2 * share, colours.gold);
}

/** @type {(pen: Pen, pulse: {kind: number, centre: Point, radius: number}, share: number) => void} */
function drawPulse(pen, { kind, centre, radius }, share) {
  const reach = radius * (1 - (1 - share) ** 4);
  pen.globalAlpha = 1 - share;
  disc(pen, centre, reach, `${pulseColours[kind]}44`);
  ring(pen, centre, reach, pulseColours[kind], 0.15);
}

/** @type {(pen: Pen, point: Point, share: number) => void} */
function drawHitMarker(pen, point, share) {
  pen.globalAlpha = 1 - share * share;
  saltire(pen, point, 0.2 + 0.15 * share, 0.45 + 0.15 * share, colours.white, 0.1);
}
