// The constants of protocol.hpp.

/** @typedef {{x: number, y: number}} Point */
/** @typedef {{move_x: number, move_y: number, aim_x: number, aim_y: number, trigger: boolean, presses: number}} Command */
/** @typedef {{phase: number, until: bigint}} Ability */
/** @typedef {{frozen_until: bigint, is_dead: boolean}} Status */

export const grain = 1 / 256;
export const orders = ["follow", "move", "stop", "defend", "attack", "build", "retreat", "recruit"];
/** The bits of `Command::presses`. */
export const Press = { rocket: 1, dash: 2, freeze: 4, heal: 8, summon: 16, swap: 32, defect: 64, firstOrder: 128 };
export const Phase = { ready: 0, active: 1, recovering: 2 };
export const ObstacleKind = { door: 0, crate: 1, barricade: 2 };
export const PulseKind = { blast: 0, freeze: 1, heal: 2 };

/** @type {(status: Status, tick: number) => boolean} */
export const canAct = (status, tick) => !status.is_dead && tick >= status.frozen_until;

/**
 * `Ability::run`. Returns whether it has just begun.
 * @param {Ability} ability
 * @param {number} tick
 * @param {{active: number, recovering: number}} timing
 * @param {boolean} isWanted
 */
export function runAbility(ability, tick, timing, isWanted) {
  if (ability.phase === Phase.active && tick >= ability.until)
    Object.assign(ability, { phase: Phase.recovering, until: BigInt(tick + timing.recovering) });
  if (ability.phase === Phase.recovering && tick >= ability.until) ability.phase = Phase.ready;
  if (ability.phase !== Phase.ready || !isWanted) return false;
  Object.assign(ability, { phase: Phase.active, until: BigInt(tick + timing.active) });
  return true;
}

/**
 * That way, with that length. Math.hypot would round otherwise than the server does.
 * @type {(way: Point, length: number) => Point}
 */
export function stretched({ x, y }, length) {
  const scale = length / Math.sqrt(x * x + y * y);
  return { x: x * scale, y: y * scale };
}
