/** @import { AppState } from '../app_state.js' */
/** @import { Ramp } from '../ui/palette.js' */
/** @import { Colouring } from './colouring.js' */
/** @import { Frame } from './frame.js' */
/** @import { Rectangle } from './geometry.js' */
/** @import { MapOptions } from './options.js' */
import { byId, element, KeyedViews, setText, swatch } from "../ui/dom.js";
import { compact, counted, entityCount, milliseconds, whole } from "../ui/format.js";
import { DENSITY_RAMP, INK, LOAD_RAMP, seriesColour } from "../ui/palette.js";
import { clientInSpace } from "./spaces.js";

const MOST_LINES_OF_A_KIND = 6;

/** @typedef {{key: string, make: () => Node, name: string, figure?: string}} Line */

/** Says what the colours on the map mean, for just those that are on it. */
export class Legend {
  /** @type {KeyedViews<{root: Element, name: HTMLElement, figure: Element}>} */
  #views = new KeyedViews(byId("legend"));

  /**
   * @param {Frame} frame
   * @param {Colouring} colouring
   * @param {MapOptions} options
   * @param {AppState} app
   * @param {Rectangle} view
   */
  show(frame, colouring, options, app, view) {
    const showsDots = options.entities.value && !frame.density;
    const showsWorkers =
      (options.cells.value && !colouring.isByLoad) ||
      (showsDots && !colouring.isByKind) ||
      options.ghosts.value;
    const client = options.interest.value && !frame.isPast && clientInSpace(app);
    const ghosts = frame.density ? "zoom in" : whole(frame.dots.ghosts.length);
    const lines = [
      options.entities.value && frame.density && densityLine(frame.density),
      showsDots && colouring.isByKind && limited(kindLines(frame, colouring, view), "kind"),
      showsWorkers && limited(workerLines(frame), "worker"),
      options.cells.value &&
        colouring.isByLoad &&
        rampLine(LOAD_RAMP, "Time of a cell", `to ${milliseconds(frame.heaviestMs)}`),
      options.ghosts.value && swatchLine(INK.label, "ring", "Ghosts", ghosts),
      options.handovers.value && swatchLine(INK.handover, "arrow", "Handovers", whole(frame.handoverCount)),
      client &&
        swatchLine(
          INK.interest,
          "dot",
          `Sent to user ${client.client.user}`,
          entityCount(client.entities.length),
        ),
    ].flatMap((line) => line || []);

    const views = this.#views.show(
      lines.map(({ key }) => key),
      (key) => {
        const [name, figure] = [element("span"), element("span", { className: "muted number" })];
        return {
          root: element("div", {}, lines.find((line) => line.key === key)?.make() ?? "", name, figure),
          name,
          figure,
        };
      },
    );
    lines.forEach(({ name, figure = "" }, index) => {
      setText(views[index].name, name);
      views[index].name.title = name;
      setText(views[index].figure, figure);
    });
  }
}

/**
 * @param {string} colour
 * @param {string} shape
 * @param {string} name
 * @param {string} [figure]
 * @returns {Line}
 */
function swatchLine(colour, shape, name, figure) {
  return { key: `${colour} ${shape}`, make: () => swatch(colour, shape), name, figure };
}

/**
 * @param {Ramp} ramp
 * @param {string} name
 * @param {string} figure
 * @returns {Line}
 */
function rampLine(ramp, name, figure) {
  const make = () => {
    const bar = element("i", { className: "ramp" });
    bar.style.background = ramp.css;
    return bar;
  };
  return { key: ramp.css, make, name, figure };
}

/** @param {NonNullable<Frame['density']>} density */
function densityLine({ peak, binWidth, binHeight }) {
  return rampLine(DENSITY_RAMP, "Density", `to ${compact(peak / binWidth / binHeight)} / unit²`);
}

/**
 * A kind is named by the components that set it apart from the others in view.
 * @param {Frame} frame
 * @param {Colouring} colouring
 * @param {Rectangle} view
 */
function kindLines({ dots }, colouring, view) {
  const { kinds } = dots;
  const counts = dots.countKinds(view);
  const lines = kinds.map((names, place) => {
    const own = names.filter((name) => kinds.some((other) => !other.includes(name)));
    const shown = own.length > 0 ? own : names.filter((name) => name !== "Position");
    return swatchLine(
      colouring.kinds[place],
      "dot",
      shown.join(", ") || "Only a position",
      whole(counts[place]),
    );
  });
  return lines.sort((a, b) => a.name.localeCompare(b.name));
}

/** @param {Frame} frame */
function workerLines({ cells }) {
  const workers = [...new Set(cells.map(({ worker }) => worker))].sort((a, b) => a - b);
  return workers.map((worker) => {
    const count = cells.filter((cell) => cell.worker === worker).length;
    return swatchLine(seriesColour(worker), "", `Worker ${worker}`, counted(count, "cell"));
  });
}

/**
 * @param {Line[]} lines
 * @param {string} sort
 */
function limited(lines, sort) {
  if (lines.length <= MOST_LINES_OF_A_KIND) return lines;
  const shown = lines.slice(0, MOST_LINES_OF_A_KIND - 1);
  return [...shown, swatchLine("transparent", sort, `and ${lines.length - shown.length} more ${sort}s`)];
}
