import { byId } from "../ui/dom.js";
import { clamp } from "../ui/numbers.js";

const LEAST_HEIGHT = 120;
const KEY_STEP = 40;

/** Lets the dock's top edge be dragged, or moved with the arrows. The style sheet leaves the map its room. */
export function bindDockEdge() {
  const edge = byId("dock-edge");
  const panels = byId("panels");

  /** @param {number} pixels */
  function grow(pixels) {
    panels.style.setProperty(
      "--height",
      `${clamp(panels.offsetHeight + pixels, LEAST_HEIGHT, innerHeight)}px`,
    );
    edge.ariaValueNow = String(Math.round((100 * panels.offsetHeight) / innerHeight));
  }

  edge.addEventListener("focus", () => grow(0));
  edge.addEventListener("pointerdown", (event) => edge.setPointerCapture(event.pointerId));
  edge.addEventListener("pointermove", (event) => {
    if (edge.hasPointerCapture(event.pointerId))
      grow(byId("dock").getBoundingClientRect().top - event.clientY);
  });
  edge.addEventListener("keydown", (event) => {
    const step = { ArrowUp: KEY_STEP, ArrowDown: -KEY_STEP }[event.key];
    if (step) grow(step);
  });
}
