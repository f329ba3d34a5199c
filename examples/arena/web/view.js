import { bodyRadius, drawBody, drawCorpse, drawObstacle, drawPlatform, drawRocket } from "./figures.js";
import { platformNear } from "./map.js";
import { rectangleOf } from "./movement.js";
import { along, colours, ring } from "./pen.js";
import { obstacleOf } from "./rules.js";
import { drawGround, drawWalls } from "./terrain.js";

/** @import { Entity } from "/shardless/client.js" */
/** @import { Effects } from "./effects.js" */
/** @import { Body } from "./figures.js" */
/** @import { ArenaMap } from "./map.js" */
/** @import { Pen } from "./pen.js" */
/** @import { Point } from "./protocol.js" */

/**
 * @typedef {object} Scene
 * @property {ReadonlyMap<string, Entity>} entities
 * @property {number} tick The one that is shown of them
 * @property {string} user
 * @property {Point} centre
 * @property {number} metres Along the diagonal
 * @property {Partial<Body> & {id: string | null, tick: number}} [own] What is predicted of the player's body
 * @property {Point} [outline] A place to mark
 */

/** @type {(entity: Entity, user: string) => Body} */
function bodyOf(entity, user) {
  const [badge, points] = [entity.get("Badge"), entity.smooth("HitPoints")];
  return {
    centre: /** @type {Point} */ (entity.smooth("Position")),
    radians: entity.smooth("Look").radians,
    team: entity.get("Team").id,
    health: points.value / points.max,
    tick: entity.smoothTick,
    status: entity.smooth("Status"),
    dash: entity.smooth("Dash"),
    isPlayer: badge.is_player,
    isOwn: String(badge.commander.value) === user,
  };
}

/** A canvas that shows the live world or the past one. */
export class View {
  #canvas;
  #pen;
  #map;
  #effects;
  #centre = { x: 0, y: 0 };
  #metresPerPixel = 0;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {ArenaMap} map
   * @param {Effects} effects
   */
  constructor(canvas, map, effects) {
    this.#canvas = canvas;
    this.#pen = /** @type {Pen} */ (canvas.getContext("2d", { alpha: false }));
    this.#map = map;
    this.#effects = effects;
  }

  /**
   * What the last frame showed at that pixel of the canvas.
   * @param {Point} pixel
   */
  placeAt({ x, y }) {
    const { clientWidth, clientHeight } = this.#canvas;
    return along(this.#centre, { x: x - clientWidth / 2, y: y - clientHeight / 2 }, this.#metresPerPixel);
  }

  /** @param {Scene} scene */
  draw(scene) {
    const { tick, own, outline } = scene;
    const pen = this.#pen;
    const patch = this.#aim(scene);
    const entities = [...scene.entities.values()];
    const having = (/** @type {string} */ name) => entities.filter((entity) => entity.has(name));
    const placeOf = (/** @type {Entity} */ entity) => /** @type {Point} */ (entity.smooth("Position"));
    const bodies = having("Status").map((entity) => ({
      ...bodyOf(entity, scene.user),
      ...(entity.id === own?.id ? own : {}),
    }));

    drawGround(patch, tick);
    // What the player rides or pushes is drawn at the player's tick, or the two would part.
    for (const entity of having("Platform")) drawPlatform(pen, platformNear(placeOf(entity), own?.tick ?? tick));
    for (const body of bodies) if (body.status.is_dead) drawCorpse(pen, body);
    drawWalls(patch);
    for (const entity of having("Obstacle")) {
      const centre = own ? rectangleOf(obstacleOf(entity), own.tick + 1).centre : placeOf(entity);
      drawObstacle(pen, centre, entity.smooth("Obstacle"));
    }
    for (const body of bodies) if (!body.status.is_dead) drawBody(pen, body);
    for (const entity of having("Rocket")) {
      if (own && entity.has("Predicted")) continue;
      drawRocket(pen, placeOf(entity), entity.get("Rocket").step, entity.get("Team").id);
    }
    this.#effects.draw(pen, tick, own?.tick);
    if (!outline) return;
    pen.setLineDash([0.16, 0.2]);
    ring(pen, outline, bodyRadius + 0.2, colours.gold, 0.07);
    pen.setLineDash([]);
  }

  /**
   * Sets the pen to metres, and gives the part of the map that is in view.
   * @param {Scene} scene
   */
  #aim({ centre, metres }) {
    const [canvas, pen] = [this.#canvas, this.#pen];
    const size = { x: canvas.clientWidth, y: canvas.clientHeight };
    const [width, height] = [Math.round(size.x * devicePixelRatio), Math.round(size.y * devicePixelRatio)];
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    this.#centre = centre;
    this.#metresPerPixel = metres / Math.max(Math.hypot(size.x, size.y), 1);
    const scale = devicePixelRatio / this.#metresPerPixel;
    pen.setTransform(scale, 0, 0, scale, width / 2 - centre.x * scale, height / 2 - centre.y * scale);
    pen.lineCap = "round";
    return { pen, map: this.#map, least: this.placeAt({ x: 0, y: 0 }), most: this.placeAt(size) };
  }
}
