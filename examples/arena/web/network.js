// The sliders for a worse network. The address can set them too: ?delay=100&jitter=20&loss=5

import { element, showText } from "./hud.js";

const sliders = ["delay", "jitter", "loss"].map((id) => /** @type {HTMLInputElement} */ (element(id)));

/** The sliders' delay is that of a round trip, and their loss is in percent. */
export function chosenConditions() {
  const [delay, jitter, loss] = sliders.map((slider) => slider.valueAsNumber);
  return { delayMs: delay / 2, jitterMs: jitter / 2, loss: loss / 100 };
}

/** @param {() => void} onChange */
export function setUpSliders(onChange) {
  const query = new URLSearchParams(location.search);
  for (const slider of sliders) {
    const label = () => showText(`${slider.id}-value`, slider.value);
    // A slider holds its value within its range.
    slider.value = String(Number(query.get(slider.id)) || 0);
    label();
    slider.addEventListener("input", () => {
      label();
      onChange();
    });
    slider.addEventListener("change", () => {
      query.set(slider.id, slider.value);
      history.replaceState(null, "", `?${query}`);
    });
    // Else it would keep the arrow keys.
    slider.addEventListener("pointerup", () => slider.blur());
  }
}
