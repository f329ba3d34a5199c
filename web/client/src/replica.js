import { BitReader } from "./bits.js";
import { ProtocolError, widen } from "./bytes.js";
import { Entity, smoothTickOf } from "./entity.js";
import { History, Lag } from "./history.js";
import { layOut } from "./layout.js";
import { Rosters } from "./rosters.js";
import { ServerClock } from "./server-clock.js";
import { idText, isSame } from "./values.js";

/** @import { ReplicaHost, Welcome } from "./dialogue.js" */
/** @import { Copy } from "./entity.js" */
/** @import { Departure } from "./types.js" */
/** @import { Codec } from "./word.js" */

/**
 * What a handle stands for.
 * @typedef {object} Holder
 * @property {number} tick Of the last time that an entity came whole or went. Whatever is older is void.
 * @property {{copy: Copy, entity: Entity} | undefined} held
 */

/** @typedef {{place: number, codec: Codec, width: number}} Form How a leaf is sent. A width of 0 is on its own. */
/** @typedef {{part: number, forms: Form[]}} SentPart */
/** @typedef {{tick: number, isWhole: boolean, pace: number, parts: SentPart[], now: number}} Heading */

const Run = { end: 0, left: 1, destroyed: 2, whole: 3, update: 4, roll: 5 };
const tickBits = 24;
const runKindBits = 3;
const maxHandleBits = 20;
/**
 * All that comes for it is void.
 * @type {Holder}
 */
const nobody = { tick: Infinity, held: undefined };
const maxLagChange = { network: 0.25, pace: 0.5 };

/** The entities that one connection has brought. Sections may come in any order, and none takes an entity back in time. */
export class Replica {
  /** Entities' states that it has read. */
  updates = 0;
  #host;
  #parts;
  #world;
  #extraDelay;
  /** @type {Map<number, Holder>} */
  #holders = new Map();
  #rosters = new Rosters();
  /**
   * They are told of once their section is read, so that references within it resolve.
   * @type {{event: "enter" | "change", entity: Entity}[]}
   */
  #news = [];

  /**
   * @param {Welcome} welcome
   * @param {ReplicaHost} host
   */
  constructor({ tick, tickHz, wrap, schema }, host) {
    const { components, parts } = layOut(schema.components);
    const axes = /** @type {const} */ (["x", "y", "z"]).map((axis, index) => ({
      step: schema.components[0].shape.inner[index].packing.step,
      min: wrap.min[axis],
      side: wrap.max[axis] - wrap.min[axis],
    }));
    /** The latest that it has heard of. */
    this.tick = tick;
    this.#host = host;
    this.#parts = parts;
    this.clock = new ServerClock(tickHz, host.seconds);
    this.#world = { components, axes, clock: this.clock, lag: new Lag(maxLagChange.network) };
    this.#extraDelay = host.extraDelaySeconds * tickHz;
  }

  get smoothTick() {
    return smoothTickOf(this.#world);
  }

  /** Makes room for the entities of the next connection. */
  clear() {
    for (const holder of this.#holders.values()) this.#remove(holder, "reconnected");
  }

  /** @param {Uint8Array} section */
  apply(section) {
    try {
      this.#readSection(new BitReader(section));
    } finally {
      const { entities, emit } = this.#host;
      for (const { event, entity } of this.#news.splice(0)) if (entities.get(entity.id) === entity) emit(event, entity);
    }
  }

  /** @param {BitReader} reader */
  #readSection(reader) {
    const tick = Math.max(widen(reader.bits(tickBits), tickBits, this.tick), 0);
    if (tick > this.tick) {
      this.clock.hear((this.tick = tick));
      // The one tick more covers a lost packet.
      this.#world.lag.aim(1 + 2.5 * this.clock.jitter + this.#extraDelay, this.clock.ticks());
    }
    const handleBits = reader.bits(5);
    if (handleBits === 0 || handleBits > maxHandleBits)
      throw new ProtocolError("damaged data: the handles have no sound width");
    while (reader.remaining >= runKindBits) {
      const run = reader.bits(runKindBits);
      if (run === Run.end) break;
      if (run > Run.roll) throw new ProtocolError("damaged data: there is no such kind of run");
      const heading = run >= Run.whole && this.#readHeading(reader, tick, run === Run.whole);
      if (heading && run === Run.roll) {
        this.#rosters.readRoll(reader, handleBits, tick, (handle) =>
          this.#readEntity(reader, heading, handle === undefined ? nobody : this.#holder(handle)),
        );
        continue;
      }
      for (let left = reader.gamma(); left > 0; --left) {
        const holder = this.#holder(reader.bits(handleBits));
        if (heading) {
          this.#readEntity(reader, heading, holder);
        } else if (tick > holder.tick) {
          holder.tick = tick;
          this.#remove(holder, run === Run.left ? "leftView" : "destroyed");
        }
      }
    }
  }

  /** @param {number} handle */
  #holder(handle) {
    let holder = this.#holders.get(handle);
    if (!holder) this.#holders.set(handle, (holder = { tick: 0, held: undefined }));
    return holder;
  }

  /**
   * @param {BitReader} reader
   * @param {number} tick
   * @param {boolean} isWhole
   * @returns {Heading}
   */
  #readHeading(reader, tick, isWhole) {
    const pace = reader.gamma();
    /** @type {SentPart[]} */
    const parts = [];
    for (let part = 0; part < this.#parts.length; ++part) if (reader.bits(1) === 1) parts.push({ part, forms: [] });
    let last = { size: 0, width: 0 };
    /** @param {number} size */
    const readWidth = (size) => {
      if (size !== last.size || reader.bits(1) === 0) last = { size, width: reader.bits(size) };
      return last.width;
    };
    for (const { part, forms } of parts) {
      this.#parts[part].forEach((codec, place) => {
        if (isWhole || reader.bits(1) === 1)
          forms.push({ place, codec, width: isWhole || !codec.formBits ? 0 : readWidth(codec.formBits) });
      });
    }
    return { tick, isWhole, pace, parts, now: this.clock.ticks() };
  }

  /**
   * Reads all before it changes anything, so that damaged data leaves no entity half made.
   * @param {BitReader} reader
   * @param {Heading} heading
   * @param {Holder} holder
   */
  #readEntity(reader, heading, holder) {
    ++this.updates;
    const id = heading.isWhole ? idText(reader.bigBits(64)) : undefined;
    const histories = heading.isWhole ? undefined : holder.held?.copy.histories;
    const values = heading.parts.map(({ part, forms }) => {
      const leaves = histories?.[part]?.latest.leaves.slice() ?? [];
      for (const { place, codec, width } of forms) {
        leaves[place] = width > 0 ? codec.readDelta?.(reader, width, leaves[place] ?? 0) : codec.read(reader);
      }
      return leaves;
    });
    if (heading.tick <= holder.tick) return;
    const changed = id === undefined ? [] : this.#admitEntity(heading, id, holder);
    if (!holder.held) return;

    const { copy, entity } = holder.held;
    const { tick, pace, parts, now } = heading;
    for (let index = 0; index < parts.length; ++index) {
      if (this.#takePart(heading, copy, parts[index], values[index])) changed.push(parts[index].part);
    }
    if (copy.tick === 0 || changed.length > 0) this.#news.push({ event: copy.tick === 0 ? "enter" : "change", entity });
    if (changed.length > 0 || tick > copy.tick) copy.changed = changed;
    if (tick < copy.tick) return;
    copy.tick = tick;
    copy.pace = pace;
    copy.lag.aim(pace, now);
  }

  /**
   * Returns whether the part has come or changed.
   * @param {Heading} heading
   * @param {Copy} copy
   * @param {SentPart} sent
   * @param {unknown[]} leaves
   */
  #takePart({ tick, isWhole, pace }, copy, { part, forms }, leaves) {
    const history = copy.histories[part];
    if (!history) {
      if (isWhole) copy.histories[part] = new History({ tick, leaves });
      return isWhole;
    }
    const former = history.latest;
    if (tick <= former.tick) return false;
    history.add({ tick, leaves }, Math.max(copy.pace, pace));
    history.forgetBefore(smoothTickOf(this.#world, copy) - pace);
    return forms.some(({ place }) => !isSame(former.leaves[place], leaves[place]));
  }

  /**
   * Returns the parts that have gone.
   * @param {Heading} heading
   * @param {string | null} id
   * @param {Holder} holder
   */
  #admitEntity({ tick, parts }, id, holder) {
    if (holder.held?.copy.id !== id) this.#remove(holder, "leftView");
    if (!holder.held) {
      const { entities } = this.#host;
      if (id === null || entities.has(id)) throw new ProtocolError("damaged data: an entity has no id, or two handles");
      const histories = this.#parts.map(() => undefined);
      const copy = { id, tick: 0, pace: 0, lag: new Lag(maxLagChange.pace), histories, changed: [] };
      holder.held = { copy, entity: new Entity(this.#world, copy) };
      entities.set(id, holder.held.entity);
    }
    holder.tick = tick;
    const { histories } = holder.held.copy;
    const gone = [...histories.keys()].filter((part) => histories[part] && !parts.some((sent) => sent.part === part));
    for (const part of gone) histories[part] = undefined;
    return gone;
  }

  /**
   * @param {Holder} holder
   * @param {Departure} why
   */
  #remove(holder, why) {
    if (!holder.held) return;
    const { entity } = holder.held;
    holder.held = undefined;
    this.#host.entities.delete(entity.id);
    this.#host.emit("leave", entity, why);
  }
}
