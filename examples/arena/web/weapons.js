// As use_arms in weapons.cpp.

import { canAct, Press, PulseKind, runAbility, stretched } from "./protocol.js";

/** @import { Turn } from "/shardless/shooter.js" */
/** @import { ArenaMap } from "./map.js" */
/** @import { Command, Point, Status } from "./protocol.js" */

const pulseTiming = { active: 1, recovering: 359 };
export const timings = {
  rifle: { active: 1, recovering: 9 },
  launcher: { active: 1, recovering: 59 },
  freezer: pulseTiming,
  healer: pulseTiming,
};
export const rocketTicks = 90;
const rocketStep = 15 / 60;
const rifleRange = 18;
const rifleDamage = 15;
const pulseRadius = 6;
const sceneryGroup = 4;

/** @type {(from: Point, to: Point, team: {id: number}) => import("/shardless/shooter.js").Shot} */
export const rifleShot = (from, to, team) => ({
  from: { ...from, z: 0 },
  to: { ...to, z: 0 },
  groups: (1 << (team.id ^ 1)) | sceneryGroup,
  damage: rifleDamage,
});

/**
 * @param {Record<string, any>} body Its `Arms` are changed.
 * @param {Omit<Turn<Command>, "avatar"> & {status: Status, team: {id: number}, map: ArenaMap}} circumstances
 */
export function useArms({ Position: { x, y }, Arms: arms }, { tick, input, status, team, map, show, shoot }) {
  const from = { x, y };
  const aim = { x: input.aim_x, y: input.aim_y };
  const canAim = aim.x !== 0 || aim.y !== 0;
  /** @type {(name: keyof timings, isWanted: unknown) => boolean} */
  const begins = (name, isWanted) => runAbility(arms[name], tick, timings[name], canAct(status, tick) && !!isWanted);

  if (begins("rifle", canAim && input.trigger)) {
    const way = stretched(aim, rifleRange);
    const to = map.cutAtWall(from, { x: x + way.x, y: y + way.y });
    shoot(rifleShot(from, to, team));
    show("Streak", { from, to });
  }
  if (begins("launcher", canAim && input.presses & Press.rocket))
    show("Launch", { from, step: stretched(aim, rocketStep) });
  const pulse = { centre: from, radius: pulseRadius, team };
  if (begins("freezer", input.presses & Press.freeze)) show("Pulse", { ...pulse, kind: PulseKind.freeze });
  if (begins("healer", input.presses & Press.heal)) show("Pulse", { ...pulse, kind: PulseKind.heal });
}
