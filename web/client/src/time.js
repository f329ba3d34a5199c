/** Seconds on a clock that never goes back. */
export const seconds = () => performance.now() / 1000;

/** @type {number | undefined} */
let held;

/** The same, but it stands still while a script runs, so that all entities of a frame are drawn at one moment. */
export function frameSeconds() {
  if (held === undefined) queueMicrotask(() => (held = undefined));
  return (held ??= seconds());
}
