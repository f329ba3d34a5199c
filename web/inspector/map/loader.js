/** @import { Parameters } from '../server/api.js' */
/** @import { MapAnswer } from '../server/types.js' */
/** @import { AppState } from '../app_state.js' */
/** @import { Camera } from './camera.js' */
/** @import { Place, Rectangle } from './geometry.js' */
/** @import { MapOptions } from './options.js' */
import { get } from "../server/api.js";
import { SHORTEST_PERIOD_MS } from "../server/repeat.js";
import { Signal } from "../ui/signal.js";
import { Dots } from "./dots.js";
import { Frame } from "./frame.js";
import { around } from "./geometry.js";
import { Processes } from "./processes.js";

/** Pixels that are fetched beyond each edge, so that a short pan shows no gap. */
const OVERSCAN = 48;
const BIN_PIXELS = 2;
const PICK_PIXELS = 4;
const MAX_BINS = 512;
const MAX_ENTITIES = 12_000;
/** Density gives way to dots only below this, or a count near the limit would flicker between the two. */
const FEW_ENTITIES = 10_000;

/** Fetches what is in view: one request at a time, and none while neither the view nor the world changes. */
export class MapLoader {
  frame = new Signal(/** @type {Frame | null} */ (null));
  problem = new Signal("");
  #app;
  #camera;
  #options;
  #processes;
  #asked = "";
  #isMoving = false;
  /** @type {((parameters: Parameters) => Promise<void>) | null} */
  #pendingPick = null;

  /**
   * @param {AppState} app
   * @param {Camera} camera
   * @param {MapOptions} options
   */
  constructor(app, camera, options) {
    this.#app = app;
    this.#camera = camera;
    this.#options = options;
    this.#processes = new Processes(app);
    app.connection.invalidations.watch(() => (this.#asked = ""));
  }

  /** @param {() => Promise<void>} prepare Runs before each request, and may move the camera. */
  start(prepare) {
    const job = async () => {
      await prepare();
      await this.#fetch();
    };
    this.#app.connection.poll(SHORTEST_PERIOD_MS, job, (problem) => (this.problem.value = problem));
  }

  /**
   * Selects the entity nearest to a place where the map shows only density, in place of its next request.
   * @param {Place} place
   */
  pickAt(place) {
    const reach = PICK_PIXELS / this.#camera.scale;
    this.#pendingPick = async (parameters) => {
      /** @type {MapAnswer} */
      const answer = await get("map", {
        ...parameters,
        ...around(place, reach),
        columns: 1,
        rows: 1,
        ghosts: 0,
      });
      const id = new Dots(answer, this.#options.plane.value, null, false).nearest(place, Infinity);
      if (id) this.#app.selected.value = id;
    };
  }

  async #fetch() {
    const { at, filter, space, status } = this.#app;
    const {
      plane: { value: plane },
      layer,
      slice,
      ghosts,
      entities,
    } = this.#options;
    const shown = { space: space.value, layer: layer.value, component: filter.value };
    const subject = { plane: plane.name, ...shown, ...slice.range.value };
    const grid = gridOf(this.#camera, plane.bounds);
    const most = this.frame.value?.density ? FEW_ENTITIES : MAX_ENTITIES;
    const limit = entities.value || ghosts.value ? most : 1;
    const parameters = { ...subject, ...grid, limit, ghosts: Number(ghosts.value), at: at.value };

    const pendingPick = this.#pendingPick;
    this.#pendingPick = null;
    if (pendingPick) return pendingPick(parameters);

    const asked = JSON.stringify([parameters, at.value ?? status.value.tick]);
    if (asked === this.#asked && !this.#isMoving) return;
    /** @type {MapAnswer} */
    const answer = await get("map", parameters);
    const processes = await this.#processes.labels();
    const last = this.frame.value;
    this.#asked = asked;
    this.#isMoving = answer.tick !== last?.tick;
    const isPast = parameters.at !== null;
    const key = JSON.stringify([subject, isPast]);
    this.frame.value = new Frame(
      answer,
      { key, plane, grid, processes, isPast, isRunning: !isPast && !status.value.paused },
      last?.key === key ? last : null,
    );
  }
}

/**
 * Bins keep their places in the world as the view moves, so that density does not shimmer.
 * @param {Camera} camera
 * @param {Rectangle | null} bounds
 */
function gridOf(camera, bounds) {
  const view = camera.view(OVERSCAN);
  const pixels = Math.max(BIN_PIXELS, Math.max(camera.width, camera.height) / MAX_BINS);
  const bin = 2 ** (Math.round(2 * Math.log2(pixels / camera.scale)) / 2);
  const [left, right, columns] = cutAxis(view.left, view.right, bin, bounds && [bounds.left, bounds.right]);
  const [bottom, top, rows] = cutAxis(view.bottom, view.top, bin, bounds && [bounds.bottom, bounds.top]);
  return { left, right, bottom, top, columns, rows };
}

/**
 * @param {number} low
 * @param {number} high
 * @param {number} bin
 * @param {number[] | null} ends Of the world, which whole bins then fill.
 */
function cutAxis(low, high, bin, ends) {
  const origin = ends?.[0] ?? 0;
  const count = ends ? Math.max(1, Math.round((ends[1] - origin) / bin)) : Infinity;
  const size = ends ? Math.max((ends[1] - origin) / count, bin / 2) : bin;
  const first = Math.max(Math.floor((low - origin) / size), ends ? 0 : -Infinity);
  // One bin more, for entities that stand right on the far edge.
  const end = Math.max(Math.min(Math.ceil((high - origin) / size), count + 1), first + 1);
  return [origin + first * size, origin + end * size, end - first];
}
