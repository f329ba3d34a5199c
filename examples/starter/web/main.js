import { connect } from "/shardless/client.js";

const pixelsPerMetre = 16;
const side = 100;

const status = /** @type {HTMLElement} */ (document.querySelector("p"));
const canvas = /** @type {HTMLCanvasElement} */ (document.querySelector("canvas"));
const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));

const client = await connect().catch((error) => {
  status.textContent = error.message;
  throw error;
});

/** @type {Set<string>} */
const held = new Set();
addEventListener("keydown", ({ code }) => held.add(code));
addEventListener("keyup", ({ code }) => held.delete(code));
addEventListener("blur", () => held.clear());

/** @type {(less: string, more: string) => number} */
const axis = (less, more) => Number(held.has(more)) - Number(held.has(less));

setInterval(() => {
  client.send("Steer", { direction: { x: axis("ArrowLeft", "ArrowRight"), y: axis("ArrowUp", "ArrowDown") } });
}, 1000 / client.tickHz);

function draw() {
  requestAnimationFrame(draw);
  const coins = client.avatar?.get("Score").coins ?? 0;
  status.textContent = client.state === "connected" ? `Coins: ${coins}. Walk with the arrow keys.` : client.problem;

  [canvas.width, canvas.height] = [innerWidth, innerHeight];
  const centre = client.avatar?.smooth("Position");
  if (!centre) return;
  pen.translate(canvas.width / 2, canvas.height / 2);
  pen.scale(pixelsPerMetre, pixelsPerMetre);
  pen.translate(-centre.x, -centre.y);
  pen.fillStyle = "#1b2530";
  pen.fillRect(0, 0, side, side);

  for (const entity of client.entities.values()) {
    const { x, y } = entity.smooth("Position") ?? centre;
    const isCoin = entity.has("Coin");
    pen.fillStyle = isCoin ? "#f5c542" : entity === client.avatar ? "#5fd3a0" : "#e8705f";
    pen.beginPath();
    pen.arc(x, y, isCoin ? 0.3 : 0.7, 0, 2 * Math.PI);
    pen.fill();
  }
}
draw();
