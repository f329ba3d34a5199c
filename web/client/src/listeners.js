/** @typedef {(...values: any[]) => void} Listener */

/** Functions to call, by name. */
export class Listeners {
  /** @type {Map<string, Listener[]>} A list is replaced and never changed, since a listener may add or remove one. */
  #byName = new Map();

  /**
   * Returns a function that removes it again.
   * @param {string} name
   * @param {Listener} listener
   * @returns {() => void}
   */
  add(name, listener) {
    if (typeof listener !== "function") throw new TypeError(`the listener for ${name} is not a function`);
    /** @type {Listener} The same function may be added twice. */
    const entry = (...values) => listener(...values);
    this.#byName.set(name, [...this.#of(name), entry]);
    return () =>
      void this.#byName.set(
        name,
        this.#of(name).filter((other) => other !== entry),
      );
  }

  /** @param {string} name */
  has(name) {
    return this.#of(name).length > 0;
  }

  /**
   * What a listener throws is reported as uncaught, and keeps neither the others nor the decoder from going on.
   * @param {string} name
   * @param {unknown[]} values
   */
  emit(name, ...values) {
    for (const listener of this.#of(name)) {
      try {
        listener(...values);
      } catch (error) {
        queueMicrotask(() => {
          throw error;
        });
      }
    }
  }

  /** @param {string} name */
  #of(name) {
    return this.#byName.get(name) ?? [];
  }
}
