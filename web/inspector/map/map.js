/** @import { Point } from '../server/types.js' */
/** @import { AppState } from '../app_state.js' */
/** @import { Frame } from './frame.js' */
import { get } from "../server/api.js";
import { byId, find, freshContext, setText } from "../ui/dom.js";
import { whole } from "../ui/format.js";
import { watchAll } from "../ui/signal.js";
import { Camera } from "./camera.js";
import { logChanges } from "./change_log.js";
import { Colouring } from "./colouring.js";
import { drawScene } from "./draw/scene.js";
import { MapLoader } from "./loader.js";
import { bindGestures } from "./gestures.js";
import { Legend } from "./legend.js";
import { MapOptions } from "./options.js";
import { showCount, showScale, showTip } from "./readout.js";
import { spaceOf } from "./spaces.js";

/** The least that a fit shows, in multiples of the world's reach. */
const LEAST_FIT_REACHES = 2;

/** @param {AppState} app */
export function mountMap(app) {
  new MapView(app).start();
}

/** Joins the user's moves, the server's answers and the canvas. */
class MapView {
  #canvas = find("#canvas", HTMLCanvasElement);
  #camera = new Camera();
  #legend = new Legend();
  #app;
  #options;
  #loader;
  /** @type {{x: number, y: number} | null} */
  #pointer = null;
  #isDrawDue = false;
  #isFitDue = true;
  /** Until the user moves the view, it fits the world again when the window changes. */
  #isFitted = true;

  /** @param {AppState} app */
  constructor(app) {
    this.#app = app;
    this.#options = new MapOptions(app);
    this.#loader = new MapLoader(app, this.#camera, this.#options);
  }

  start() {
    const { at, clientDetail, selected, entity, isFollowing, space } = this.#app;
    const { frame, problem } = this.#loader;
    bindGestures(this.#canvas, {
      pan: (right, down) => {
        isFollowing.value = false;
        this.#move(() => this.#camera.pan(right, down));
      },
      zoom: (factor, x, y) => this.#move(() => this.#camera.zoom(factor, x, y)),
      fit: () => {
        isFollowing.value = false;
        this.#isFitDue = true;
      },
      pick: (x, y, radius) => this.#pick(x, y, radius),
      hover: (pointer) => {
        this.#pointer = pointer;
        if (frame.value) showTip(this.#camera, frame.value, pointer);
      },
    });
    new ResizeObserver(() => {
      this.#isFitDue ||= this.#isFitted;
      this.#draw();
    }).observe(this.#canvas);
    watchAll([this.#options.plane, space], () => (this.#isFitDue = !isFollowing.value));
    frame.watch((latest) => latest && logChanges(latest));
    watchAll([frame, clientDetail, ...this.#options.signals], () => this.#describe());
    watchAll([frame, clientDetail, selected, entity, isFollowing, ...this.#options.signals], () =>
      this.#redraw(),
    );
    watchAll([frame, problem, at], () => this.#showNote());
    this.#loader.start(() => this.#fitIfDue());
  }

  /** @param {() => void} change */
  #move(change) {
    change();
    this.#isFitted = this.#isFitDue = false;
    this.#redraw();
  }

  async #fitIfDue() {
    if (!this.#isFitDue) return;
    const { at, game } = this.#app;
    const plane = this.#options.plane.value;
    const space = this.#app.space.value;
    const area = plane.bounds ?? plane.rectangle((await get("extent", { at: at.value, space })).box ?? game.bounds);
    this.#measure();
    this.#move(() => this.#camera.fit(area, LEAST_FIT_REACHES * game.reach, this.#options.coveredWidth));
    this.#isFitted = true;
    this.#isFitDue = plane !== this.#options.plane.value || space !== this.#app.space.value;
  }

  #measure() {
    this.#camera.width = Math.max(this.#canvas.clientWidth, 1);
    this.#camera.height = Math.max(this.#canvas.clientHeight, 1);
  }

  /**
   * @param {number} x
   * @param {number} y
   * @param {number} radius
   */
  #pick(x, y, radius) {
    const frame = this.#loader.frame.value;
    const place = this.#camera.placeAt(x, y);
    if (frame?.density) this.#loader.pickAt(place);
    const id = frame?.dots.nearest(place, radius / this.#camera.scale);
    if (id) this.#app.selected.value = id;
  }

  #redraw() {
    if (this.#isDrawDue) return;
    this.#isDrawDue = true;
    requestAnimationFrame(() => {
      this.#isDrawDue = false;
      this.#draw();
    });
  }

  #draw() {
    this.#measure();
    const context = freshContext(this.#canvas);
    const frame = this.#loader.frame.value;
    if (!frame || frame.plane !== this.#options.plane.value) return;
    if (frame.dots.glide(performance.now())) this.#redraw();
    const selection = this.#selection(frame);
    if (selection && this.#app.isFollowing.value) {
      this.#camera.centre = selection;
      this.#isFitted = false;
    }
    const scene = { context, camera: this.#camera, frame, colouring: new Colouring(frame, this.#options) };
    drawScene(scene, this.#options, this.#app, selection);
    showScale(this.#camera, frame);
  }

  /**
   * Where the selected entity is drawn, or else where its own fields say that it is.
   * @param {Frame} frame
   */
  #selection({ dots, plane }) {
    const { selected, entity, space } = this.#app;
    const here = entity.value && spaceOf(entity.value) === space.value ? entity.value : null;
    const position = here?.components.find(({ name }) => name === "Position")?.value;
    return dots.placeOf(selected.value) ?? (position ? plane.place(/** @type {Point} */ (position)) : null);
  }

  #describe() {
    const frame = this.#loader.frame.value;
    if (!frame) return;
    this.#legend.show(
      frame,
      new Colouring(frame, this.#options),
      this.#options,
      this.#app,
      this.#camera.view(),
    );
    showCount(this.#camera, frame);
    showTip(this.#camera, frame, this.#pointer);
  }

  #showNote() {
    const at = this.#app.at.value;
    const frame = this.#loader.frame.value;
    const hasArrived = frame?.isPast && frame.tick === at;
    const past = at === null ? "" : `${hasArrived ? "Saved world at" : "Replaying to"} tick ${whole(at)}`;
    const note = byId("map-note");
    setText(note, this.#loader.problem.value || past);
    note.dataset.tone = this.#loader.problem.value ? "bad" : "warn";
    note.hidden = note.textContent === "";
  }
}
