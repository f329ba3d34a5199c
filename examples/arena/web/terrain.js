// Draws the map's tiles.

import { tileIndex, tileSide } from "./map.js";
import { colours, disc } from "./pen.js";

/** @import { ArenaMap } from "./map.js" */
/** @import { Pen } from "./pen.js" */
/** @import { Point } from "./protocol.js" */

/** @typedef {{pen: Pen, map: ArenaMap, least: Point, most: Point}} Patch */

/**
 * Fills a part of each tile of one kind. It is one path, so that no seams show.
 * @param {Patch} patch
 * @param {string} colour
 * @param {(x: number, y: number) => boolean} isWanted
 * @param {number[]} part Left, top, width and height within the tile
 */
function fillTiles(patch, colour, isWanted, [left, top, width, height] = [0, 0, tileSide, tileSide]) {
  const { pen } = patch;
  pen.beginPath();
  eachTile(patch, (x, y) => isWanted(x, y) && pen.rect(x * tileSide + left, y * tileSide + top, width, height));
  pen.fillStyle = colour;
  pen.fill();
}

/** @type {(patch: Patch, visit: (x: number, y: number) => unknown) => void} */
function eachTile({ least, most }, visit) {
  for (let y = tileIndex(least.y) - 1; y <= tileIndex(most.y); ++y)
    for (let x = tileIndex(least.x) - 1; x <= tileIndex(most.x); ++x) visit(x, y);
}

/** @type {(map: ArenaMap, kind: string) => (x: number, y: number) => boolean} */
const tilesOf = (map, kind) => (x, y) => map.tile(x, y) === kind;

/** @type {(patch: Patch, tick: number) => void} */
function drawLava(patch, tick) {
  const isLava = tilesOf(patch.map, "~");
  fillTiles(patch, "#3a1f1c", isLava, [-0.2, -0.2, tileSide + 0.4, tileSide + 0.4]);
  fillTiles(patch, `hsl(${14 + 3 * Math.sin(tick / 40)} 85% 43%)`, isLava);
  eachTile(patch, (x, y) => {
    for (let bubble = 0; bubble < 3 && isLava(x, y); ++bubble) {
      const seed = 12.9 * x + 78.2 * y + 37.7 * bubble;
      const life = (tick / 150 + seed) % 1;
      const centre = { x: x * tileSide + 1 + 0.6 * Math.sin(7 * seed), y: y * tileSide + 1 + 0.6 * Math.sin(13 * seed) };
      disc(patch.pen, centre, 0.38 * life, `rgb(255 190 70 / ${0.8 * (1 - life)})`);
    }
  });
}

/** @type {(patch: Patch, tick: number) => void} */
export function drawGround(patch, tick) {
  const { pen, map, least, most } = patch;
  pen.fillStyle = "#171d29";
  pen.fillRect(least.x, least.y, most.x - least.x, most.y - least.y);
  pen.fillStyle = "#1a212e";
  eachTile(patch, (x, y) => (x + y) % 2 === 0 && pen.fillRect(x * tileSide, y * tileSide, tileSide, tileSide));
  drawLava(patch, tick);
  const heals = tilesOf(map, "+");
  fillTiles(patch, "#16402f", heals);
  pen.globalAlpha = 0.5 + 0.2 * Math.sin(tick / 20);
  fillTiles(patch, colours.life, heals, [0.55, 0.86, 0.9, 0.28]);
  fillTiles(patch, colours.life, heals, [0.86, 0.55, 0.28, 0.9]);
  pen.globalAlpha = 1;
}

/** @param {Patch} patch */
export function drawWalls(patch) {
  const isWall = tilesOf(patch.map, "#");
  fillTiles(patch, "#00000055", isWall, [0.25, 0.35, tileSide, tileSide]);
  fillTiles(patch, "#3b4760", isWall);
  fillTiles(patch, "#5b6b8c", (x, y) => isWall(x, y) && !isWall(x, y - 1), [0, 0, tileSide, 0.12]);
  fillTiles(patch, "#4b5977", (x, y) => isWall(x, y) && !isWall(x - 1, y), [0, 0, 0.1, tileSide]);
  fillTiles(patch, "#293246", (x, y) => isWall(x, y) && !isWall(x, y + 1), [0, tileSide - 0.35, tileSide, 0.35]);
}
