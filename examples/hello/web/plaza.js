import { colourOf, drawFigure, nameOf } from "./figures.js";

/** @import { Client, Entity } from "/shardless/client.js" */
/** @typedef {{x: number, y: number}} Point */

const halfSide = 100;
const tile = 4;
const metresAcross = 36;
const speechMs = 6000;

/** The world from above, around the player's own avatar. */
export class Plaza {
  #pen;
  #centre = { x: 0, y: 0 };
  /** Pixels in a metre. */
  #scale = 1;
  /** @type {Map<string, {text: string, until: number}>} */
  #speech = new Map();

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.canvas = canvas;
    this.#pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  }

  /**
   * @param {number} left
   * @param {number} top
   */
  placeAt(left, top) {
    const inside = (/** @type {number} */ value) => Math.max(-halfSide, Math.min(value, halfSide));
    return {
      x: inside(this.#centre.x + (left - this.canvas.clientWidth / 2) / this.#scale),
      y: inside(this.#centre.y - (top - this.canvas.clientHeight / 2) / this.#scale),
    };
  }

  /**
   * @param {string} speaker
   * @param {string} text
   */
  showSpeech(speaker, text) {
    const letters = [...text];
    this.#speech.set(speaker, {
      text: letters.length > 40 ? `${letters.slice(0, 39).join("")}…` : text,
      until: performance.now() + speechMs,
    });
  }

  /**
   * @param {Client} client
   * @param {Point | undefined} target
   */
  draw({ avatar, entities }, target) {
    const { canvas } = this;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) =>
      Math.round(side * devicePixelRatio),
    );
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    this.#scale = Math.sqrt(canvas.clientWidth * canvas.clientHeight) / metresAcross;
    this.#centre = avatar?.smooth("Position") ?? this.#centre;
    for (const [speaker, { until }] of this.#speech) if (performance.now() > until) this.#speech.delete(speaker);

    this.#drawGround();
    if (target) this.#drawRing(target, 0.5, "#ffffff80");
    if (avatar) this.#drawRing(this.#centre, 1.5, colourOf(avatar.id));
    const players = [...entities.values()].map((player) => ({
      player,
      place: /** @type {Point} */ (player.smooth("Position")),
    }));
    for (const { player, place } of players) drawFigure(this.#penAt(place), player);
    for (const { player, place } of players) this.#drawLabels(player, place);
  }

  /**
   * A pen that counts from that place: in metres with y up, or in pixels with y down.
   * @param {Point} place
   */
  #penAt({ x, y }, inPixels = false) {
    const metre = this.#scale * devicePixelRatio;
    const [across, down] = inPixels ? [devicePixelRatio, devicePixelRatio] : [metre, -metre];
    const left = this.canvas.width / 2 + (x - this.#centre.x) * metre;
    const top = this.canvas.height / 2 - (y - this.#centre.y) * metre;
    this.#pen.setTransform(across, 0, 0, down, left, top);
    return this.#pen;
  }

  #drawGround() {
    this.#pen.resetTransform();
    this.#pen.clearRect(0, 0, this.canvas.width, this.canvas.height);
    const pen = this.#penAt({ x: 0, y: 0 });
    const [least, most] = [this.placeAt(0, this.canvas.clientHeight), this.placeAt(this.canvas.clientWidth, 0)];
    for (let column = Math.floor(least.x / tile); column * tile < most.x; ++column) {
      for (let row = Math.floor(least.y / tile); row * tile < most.y; ++row) {
        // Uneven tiles show that the view moves.
        const shade = Math.abs(Math.sin(12.9 * column + 78.2 * row) * 437) % 1;
        pen.fillStyle = `hsl(212 22% ${17 + 3 * shade}%)`;
        pen.fillRect(column * tile, row * tile, tile - 0.04, tile - 0.04);
      }
    }
    for (const radius of [4, 12, 12.4]) this.#drawRing({ x: 0, y: 0 }, radius, "#e0b54e38");
  }

  /**
   * @param {Point} place
   * @param {number} radius
   * @param {string} colour
   */
  #drawRing(place, radius, colour) {
    const pen = Object.assign(this.#penAt(place), { strokeStyle: colour, lineWidth: 0.08 });
    pen.beginPath();
    pen.arc(0, 0, radius, 0, 2 * Math.PI);
    pen.stroke();
  }

  /**
   * @param {Entity} player
   * @param {Point} place
   */
  #drawLabels(player, place) {
    const pen = Object.assign(this.#penAt(place, true), {
      font: "600 13px system-ui, sans-serif",
      textAlign: "center",
    });
    const clear = 1.7 * this.#scale;
    pen.fillStyle = colourOf(player.id);
    pen.fillText(nameOf(player.id, player), 0, clear + 12);
    const text = this.#speech.get(player.id)?.text;
    if (!text) return;
    const width = pen.measureText(text).width + 22;
    pen.fillStyle = "#f4f7fb";
    pen.beginPath();
    pen.roundRect(-width / 2, -clear - 36, width, 28, 10);
    pen.moveTo(-6, -clear - 9);
    pen.lineTo(6, -clear - 9);
    pen.lineTo(0, -clear);
    pen.fill();
    pen.fillStyle = "#10151d";
    pen.fillText(text, 0, -clear - 17);
  }
}
