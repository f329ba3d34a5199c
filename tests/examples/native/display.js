import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";

import { Program, programPath, temporaryFolder } from "../../web/support/game.js";

/** The size of the client's window, which thus fills the screen. */
export const screen = { width: 1024, height: 720 };

/** Starts a private X server, which the programs that are started from now on use. */
export async function startDisplay(t) {
  const folder = temporaryFolder();
  const flags = ["-displayfd", "2", "-screen", "0", `${screen.width}x${screen.height}x24`, "-fbdir", folder];
  const server = new Program(t, "xvfb", [...flags, "-nolisten", "tcp", "-noreset", "-nocursor", "-extension", "GLX"]);
  const [, number] = await server.waitForLog(/^(\d+)\n/m);
  process.env.DISPLAY = `:${number}`;
  return {
    /** Real events, in xdotool's words. */
    send: (words) => execFileSync(programPath("xdotool"), words.split(" ")),
    find: (colour, reach = Infinity) => findColour(readFileSync(join(folder, "Xvfb_screen0")), colour, reach),
  };
}

/** The mean offset from an XWD image's middle of the pixels within `reach` of it that have the colour, or null. */
function findColour(image, colour, reach) {
  const [headerBytes, lineBytes, colours] = [0, 48, 76].map((offset) => image.readUInt32BE(offset));
  const first = headerBytes + 12 * colours;
  const total = { x: 0, y: 0, count: 0 };
  for (let y = 0; y < screen.height; ++y) {
    for (let x = 0; x < screen.width; ++x) {
      if ((image.readUInt32LE(first + y * lineBytes + 4 * x) & 0xffffff) !== colour) continue;
      const offset = { x: x - screen.width / 2, y: y - screen.height / 2 };
      if (Math.hypot(offset.x, offset.y) > reach) continue;
      total.x += offset.x;
      total.y += offset.y;
      ++total.count;
    }
  }
  return total.count > 0 ? { x: total.x / total.count, y: total.y / total.count } : null;
}
