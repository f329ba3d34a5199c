import { entryOf } from "./geometry.js";
import { lengthOf, minus, plus } from "./vectors.js";

/** @import { Client } from "../game-client.js" */
/** @import { Hit, Shot } from "./types.js" */

/**
 * What the shot would hit first, among the entities as they are drawn.
 * @param {Client<any>} client
 * @param {string | null} shooter
 * @param {Shot} shot
 * @param {number} tick
 * @returns {Hit | undefined}
 */
export function trace({ entities, schema }, shooter, { from, to, groups = ~0, damage = 0, weapon = 0 }, tick) {
  const hasOrientations = schema.components.some(({ name }) => name === "Orientation");
  let [target, nearest] = ["", Infinity];
  for (const entity of entities.values()) {
    const [shape, position] = [entity.smooth("HitShape"), entity.smooth("Position")];
    if (entity.id === shooter || !shape || !position || (shape.groups & groups) === 0) continue;
    const orientation = hasOrientations ? entity.smooth("Orientation") : undefined;
    const entry = entryOf({ from, to }, { position, shape, orientation });
    if (entry < nearest) [target, nearest] = [entity.id, entry];
  }
  if (nearest > 1) return undefined;
  const path = minus(to, from);
  const [point, distance] = [plus(from, path, nearest), nearest * lengthOf(path)];
  return { shooter, target, fired_tick: BigInt(tick), point, distance, damage, weapon };
}
