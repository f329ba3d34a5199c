import { element } from "./hud.js";
import { along, wayBetween } from "./pen.js";
import { View } from "./view.js";

/** @import { Client, Entity } from "/shardless/client.js" */
/** @import { Effects } from "./effects.js" */
/** @import { ArenaMap } from "./map.js" */
/** @import { Point } from "./protocol.js" */

export const killCamSeconds = 3;
/** The death itself comes last, and should be seen. */
const afterTicks = 15;
/** The news of the next body can overtake that of the death. */
const handoverTicks = 15;

/** Shows the last seconds of the player's body in an inset, from the client's past world. */
export class KillCam {
  #client;
  #view;
  #inset = element("kill-cam");
  /** @type {Map<string, number>} The player's living bodies, each with the last tick in which it was that */
  #bodies = new Map();
  /** @type {{victim: string, killer: string | null, place: Point, tick: number} | undefined} */
  #death;

  /**
   * @param {Client} client
   * @param {ArenaMap} map
   * @param {Effects} effects
   */
  constructor(client, map, effects) {
    this.#client = client;
    this.#view = new View(/** @type {HTMLCanvasElement} */ (element("past")), map, effects);
    for (const event of /** @type {const} */ (["enter", "change"])) client.on(event, (entity) => this.#watch(entity));
    client.on("disconnect", () => (this.#death = undefined));
  }

  draw() {
    const { entities, smoothTick } = this.#client.past();
    if (this.#death && smoothTick > this.#death.tick + afterTicks) this.#death = undefined;
    this.#inset.hidden = !this.#death;
    if (!this.#death) return;
    const { victim, killer, place } = this.#death;
    const victimPlace = entities.get(victim)?.smooth("Position") ?? place;
    const killerPlace = entities.get(killer ?? victim)?.smooth("Position");
    const way = wayBetween(victimPlace, killerPlace ?? victimPlace);
    const [centre, metres] = [along(victimPlace, way, 0.5), 18 + 1.5 * Math.min(Math.hypot(way.x, way.y), 40)];
    this.#view.draw({ entities, tick: smoothTick, user: this.#client.user, centre, metres, outline: victimPlace });
  }

  /** @param {Entity} entity */
  #watch(entity) {
    const { avatarId, tick } = this.#client;
    for (const [id, last] of this.#bodies) if (id !== avatarId && last + handoverTicks < tick) this.#bodies.delete(id);
    if (entity.id !== avatarId && !this.#bodies.has(entity.id)) return;
    const { is_dead, killer } = entity.get("Status");
    if (is_dead && this.#bodies.delete(entity.id))
      this.#death = { victim: entity.id, killer, place: /** @type {Point} */ (entity.get("Position")), tick };
    if (!is_dead && entity.id === avatarId) this.#bodies.set(entity.id, tick);
  }
}
