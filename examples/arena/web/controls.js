import { orders, Press } from "./protocol.js";

/** @import { Command, Point } from "./protocol.js" */

/** @type {Record<string, number>} */
const pressKeys = {
  ...{ Space: Press.dash, KeyF: Press.freeze, KeyH: Press.heal },
  ...{ KeyQ: Press.summon, KeyE: Press.swap, KeyT: Press.defect },
  ...Object.fromEntries(orders.map((_, index) => [`Digit${index + 1}`, Press.firstOrder << index])),
};
const moveKeys = {
  left: ["KeyA", "ArrowLeft"],
  right: ["KeyD", "ArrowRight"],
  up: ["KeyW", "ArrowUp"],
  down: ["KeyS", "ArrowDown"],
};
const Button = { rifle: 0, rocket: 2 };
const longestAim = 32767;

/** The keyboard and the pointer. */
export class Controls {
  showsServer = true;
  /** In the page's pixels. */
  pointer = { x: innerWidth / 2, y: 0 };
  /** @type {Set<string>} */
  #held = new Set();
  #isTriggerHeld = false;
  // These two keep what has happened since the last tick, so that a shorter click is not missed.
  #wasTriggerPulled = false;
  #presses = 0;

  /** @param {HTMLElement} field */
  constructor(field) {
    addEventListener("keydown", (event) => this.#onKey(event));
    addEventListener("keyup", ({ code }) => this.#held.delete(code));
    addEventListener("pointermove", ({ x, y }) => (this.pointer = { x, y }));
    // A second button makes no pointer event.
    field.addEventListener("mousedown", ({ button }) => {
      if (button === Button.rifle) this.#isTriggerHeld = this.#wasTriggerPulled = true;
      if (button === Button.rocket) this.#presses |= Press.rocket;
    });
    addEventListener("mouseup", ({ button }) => (this.#isTriggerHeld &&= button !== Button.rifle));
    field.addEventListener("contextmenu", (event) => event.preventDefault());
    addEventListener("blur", () => {
      this.#held.clear();
      this.#isTriggerHeld = false;
    });
  }

  /**
   * The input of one tick.
   * @param {Point} aim From the body to the pointer, in metres
   * @returns {Command}
   */
  sample(aim) {
    const held = (/** @type {string[]} */ codes) => Number(codes.some((code) => this.#held.has(code)));
    const scale = Math.min(100, longestAim / Math.hypot(aim.x, aim.y));
    const command = {
      move_x: 100 * (held(moveKeys.right) - held(moveKeys.left)),
      move_y: 100 * (held(moveKeys.down) - held(moveKeys.up)),
      aim_x: Math.round(aim.x * scale),
      aim_y: Math.round(aim.y * scale),
      trigger: this.#isTriggerHeld || this.#wasTriggerPulled,
      presses: this.#presses,
    };
    this.#wasTriggerPulled = false;
    this.#presses = 0;
    return command;
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const { code, target } = event;
    const isForWidget = target !== document.body && /^(Arrow|Space)/.test(code);
    if (event.ctrlKey || event.metaKey || event.altKey || isForWidget || event.repeat) return;
    this.#held.add(code);
    this.#presses |= pressKeys[code] ?? 0;
    if (code === "KeyG") this.showsServer = !this.showsServer;
  }
}
