/**
 * A value that tells its watchers when it changes.
 * @template T
 */
export class Signal {
  #value;
  /** @type {((value: T) => void)[]} */
  #watchers = [];

  /** @param {T} value */
  constructor(value) {
    this.#value = value;
  }

  get value() {
    return this.#value;
  }

  set value(value) {
    if (value === this.#value) return;
    this.#value = value;
    for (const watcher of this.#watchers) watcher(this.#value);
  }

  /** @param {(value: T) => void} watcher Is also called at once. */
  watch(watcher) {
    this.#watchers.push(watcher);
    watcher(this.#value);
  }
}

/**
 * @param {{watch(watcher: () => void): void}[]} signals
 * @param {() => void} watcher
 */
export function watchAll(signals, watcher) {
  for (const signal of signals) signal.watch(watcher);
}
