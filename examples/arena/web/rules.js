import { Prediction } from "/shardless/shooter.js";

import { walk } from "./movement.js";
import { useArms } from "./weapons.js";

/** @import { Client, Entity } from "/shardless/client.js" */
/** @import { ArenaMap } from "./map.js" */
/** @import { Obstacle } from "./movement.js" */
/** @import { Command } from "./protocol.js" */

/** @type {(entity: Entity) => Obstacle} */
export const obstacleOf = (entity) => ({ ...entity.get("Obstacle"), centre: entity.get("Position") });

/**
 * Runs the shared systems of rules.cpp for the player's body.
 * @param {Client} client
 * @param {ArenaMap} map
 * @param {() => Command} sample
 * @returns {Prediction<Command>}
 */
export function predict(client, map, sample) {
  return new Prediction(client, {
    predicts: ["Position", "Dash", "Arms"],
    sample,
    step(body, turn) {
      const obstacles = [...client.entities.values()].filter((entity) => entity.has("Obstacle")).map(obstacleOf);
      const [status, team] = [turn.avatar.get("Status"), turn.avatar.get("Team")];
      const circumstances = { ...turn, status, team, map, obstacles };
      walk(body, circumstances);
      useArms(body, circumstances);
    },
  });
}
