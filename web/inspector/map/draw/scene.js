/** @import { AppState } from '../../app_state.js' */
/** @import { Camera } from '../camera.js' */
/** @import { Colouring } from '../colouring.js' */
/** @import { Frame } from '../frame.js' */
/** @import { Place } from '../geometry.js' */
/** @import { MapOptions } from '../options.js' */
import { clientInSpace } from "../spaces.js";
import { drawCellBorders, drawCellLabels, drawCellTints, drawMarks } from "./cells.js";
import { drawDensity, drawDots, drawGhosts, drawSelection } from "./entities.js";
import { drawGround } from "./ground.js";
import { drawHandovers } from "./handovers.js";
import { drawInterest } from "./interest.js";

/** @typedef {{context: CanvasRenderingContext2D, camera: Camera, frame: Frame, colouring: Colouring}} Scene */

/**
 * @param {Scene} scene
 * @param {MapOptions} options
 * @param {AppState} app
 * @param {Place | null} selection
 */
export function drawScene(scene, options, app, selection) {
  const { context, camera, frame } = scene;
  const interest = options.interest.value && !frame.isPast ? clientInSpace(app) : null;
  /** @type {(isShown: unknown, draw: (scene: Scene) => void) => void} */
  const layer = (isShown, draw) => {
    if (!isShown) return;
    context.save();
    draw(scene);
    context.restore();
  };
  /** @type {(draw: (scene: Scene) => void, opacity?: number) => () => void} */
  const inWorld =
    (draw, opacity = 1) =>
    () => {
      if (frame.plane.period.u) {
        context.beginPath();
        context.rect(...camera.pixels(frame.plane.bounds ?? camera.view()));
        context.clip();
      }
      context.globalAlpha = opacity;
      draw(scene);
    };

  layer(true, drawGround);
  layer(options.entities.value && frame.density, drawDensity);
  layer(options.cells.value, inWorld(drawCellTints));
  layer(options.cells.value, inWorld(drawCellBorders));
  layer(options.ghosts.value, inWorld(drawGhosts));
  layer(options.entities.value, inWorld(drawDots, interest ? 0.45 : 1));
  layer(options.cells.value, drawMarks);
  layer(options.handovers.value, drawHandovers);
  layer(options.cells.value, drawCellLabels);
  if (interest)
    layer(
      true,
      inWorld(() => drawInterest(scene, interest)),
    );
  if (selection) layer(true, () => drawSelection(scene, selection));
}
