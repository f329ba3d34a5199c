/** No loop asks more often than this, however often it is woken. */
export const SHORTEST_PERIOD_MS = 66;

/**
 * Runs a job again and again, one run at a time, while the tab shows.
 * @param {number} period Milliseconds from the start of one run to the next.
 * @param {() => Promise<void>} job
 * @returns {() => void} Brings the next run forward.
 */
export function repeat(period, job) {
  let started = -Infinity;
  let isRunning = false;
  let isWoken = false;
  let timer = 0;

  function schedule() {
    clearTimeout(timer);
    if (isRunning || document.hidden) return;
    timer = window.setTimeout(
      run,
      Math.max(0, started + (isWoken ? SHORTEST_PERIOD_MS : period) - performance.now()),
    );
  }

  async function run() {
    started = performance.now();
    isRunning = true;
    isWoken = false;
    await job().catch(reportError);
    isRunning = false;
    schedule();
  }

  document.addEventListener("visibilitychange", schedule);
  schedule();
  return () => {
    isWoken = true;
    schedule();
  };
}
