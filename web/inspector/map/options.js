/** @import { AppState } from '../app_state.js' */
import { element, find } from "../ui/dom.js";
import { Signal } from "../ui/signal.js";
import { Plane } from "./geometry.js";
import { Slice } from "./slice.js";
import { spaceChooser } from "./spaces.js";

/** With less room than this, the options would hide most of the map. */
const LARGE_SCREEN = "(min-width: 900px) and (min-height: 600px)";

/** The user's choices of what the map shows, and the card that offers them. */
export class MapOptions {
  #card = find("#map-options", HTMLDetailsElement);
  #root = find(".options", HTMLElement, this.#card);
  #largeScreen = matchMedia(LARGE_SCREEN);

  /** @param {AppState} app */
  constructor(app) {
    const { game } = app;
    this.#card.open = this.#largeScreen.matches;
    this.#largeScreen.addEventListener("change", () => (this.#card.open = this.#largeScreen.matches));
    this.entityColour = choice("Colour entities by", ["Kind", "Worker"]);
    this.cellColour = choice("Colour cells by", ["Worker", "Load"]);
    this.entities = this.#addSwitch("Entities", true, this.entityColour.root);
    this.cells = this.#addSwitch("Cells", true, this.cellColour.root);
    this.handovers = this.#addSwitch("Handovers", true);
    this.ghosts = this.#addSwitch("Ghosts", false);
    this.interest = game.has_clients ? this.#addSwitch("Interest", true) : new Signal(false);

    this.#root.append(...spaceChooser(app));

    /** The number of the game's layer. */
    this.layer = new Signal(0);
    if (game.layers.length > 1) {
      const select = element(
        "select",
        { ariaLabel: "Layer" },
        ...game.layers.map(({ name }) => new Option(name)),
      );
      select.addEventListener("change", () => (this.layer.value = select.selectedIndex));
      this.#addRow("Layer", select);
    }

    const planes = choice("Plane", ["xy", "xz", "yz"]);
    this.plane = new Signal(new Plane(game, "xy"));
    planes.chosen.watch((name) => (this.plane.value = new Plane(game, name)));
    this.slice = new Slice(app, this.plane);
    if (game.dimensions === 3) {
      this.#addRow("Plane", planes.root);
      this.slice.addTo(this.#root, this.#addSwitch("Slice", false, this.slice.caption));
    }
  }

  /** How far from the map's left edge the card covers it for good. In a small window it is open only briefly. */
  get coveredWidth() {
    return this.#card.open && this.#largeScreen.matches ? this.#card.offsetWidth : 0;
  }

  get signals() {
    const switches = [this.entities, this.cells, this.handovers, this.ghosts, this.interest];
    return [
      ...switches,
      this.entityColour.chosen,
      this.cellColour.chosen,
      this.layer,
      this.plane,
      this.slice.range,
    ];
  }

  /**
   * @param {string} name
   * @param {boolean} isOn
   * @param {...Node} beside
   */
  #addSwitch(name, isOn, ...beside) {
    const signal = new Signal(isOn);
    const box = element("input", {
      type: "checkbox",
      checked: isOn,
      onchange: () => (signal.value = box.checked),
    });
    this.#root.append(element("div", {}, element("label", { className: "switch" }, box, name), ...beside));
    return signal;
  }

  /**
   * @param {string} name
   * @param {Node} control
   */
  #addRow(name, control) {
    this.#root.append(element("div", { className: "apart" }, element("span", {}, name), control));
  }
}

/**
 * @param {string} label
 * @param {string[]} names The first is chosen to begin with.
 */
function choice(label, names) {
  const chosen = new Signal(names[0]);
  const buttons = names.map((name) => {
    const onchange = () => (chosen.value = name);
    return element(
      "label",
      {},
      element("input", { type: "radio", name: label, checked: name === names[0], onchange }),
      name,
    );
  });
  return {
    chosen,
    root: element("span", { className: "choice", role: "radiogroup", ariaLabel: label }, ...buttons),
  };
}
