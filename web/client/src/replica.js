import { BitReader } from "./bits.js";
import { ProtocolError, widen } from "./bytes.js";
import { Entity, smoothTickOf } from "./entity.js";
import { ValueHistory, InterpolationDelay } from "./value-history.js";
import { layOut } from "./layout.js";
import { GroupTables } from "./group-tables.js";
import { ServerClock } from "./server-clock.js";
import { idText, isSame } from "./values.js";

/** @import { ReplicaHost, Welcome } from "./gateway-receiver.js" */
/** @import { ReplicaEntity } from "./entity.js" */
/** @import { Departure } from "./types.js" */
/** @import { Codec } from "./quantiser.js" */

/**
 * What a handle stands for.
 * @typedef {object} HandleSlot
 * @property {number} tick Of the last time that an entity came whole or went. Whatever is older is void.
 * @property {{stored: ReplicaEntity, entity: Entity} | undefined} current
 */

/** @typedef {{place: number, codec: Codec, width: number}} LeafFormat How a leaf is sent. A width of 0 is on its own. */
/** @typedef {{part: number, formats: LeafFormat[]}} SentPart */
/** @typedef {{tick: number, isWhole: boolean, interval: number, parts: SentPart[], now: number}} RunHeader */

const Run = { end: 0, left: 1, destroyed: 2, whole: 3, update: 4, packedRun: 5 };
const tickBits = 24;
const runKindBits = 3;
/** A handle is remembered after its entity has gone, so this bounds the memory that a server can take. */
const maxHandles = 2 ** 22;
/**
 * All that comes for it is void.
 * @type {HandleSlot}
 */
const discarded = { tick: Infinity, current: undefined };
const maxDelayChange = { network: 0.25, interval: 0.5 };

/** The entities that one connection has brought. Sections may come in any order, and none takes an entity back in time. */
export class Replica {
  /** Entities' states that it has read. */
  updates = 0;
  /** @type {string | null} The one in view. Null is the open world. */
  space = null;
  /** The tick since which that is so. */
  #spaceTick = 0;
  /** @type {string | null} */
  #avatarId = null;
  #host;
  #parts;
  #shared;
  #extraDelay;
  /** @type {Map<number, HandleSlot>} */
  #slots = new Map();
  #groupTables = new GroupTables();
  /**
   * They are told of once their section is read, so that references within it resolve.
   * @type {{event: "enter" | "change", entity: Entity}[]}
   */
  #events = [];
  #sections = 0;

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
    this.#shared = { components, axes, clock: this.clock, delay: new InterpolationDelay(maxDelayChange.network) };
    this.#extraDelay = host.extraDelaySeconds * tickHz;
  }

  get smoothTick() {
    return smoothTickOf(this.#shared);
  }

  /** Makes room for the entities of the next connection. */
  clear() {
    for (const slot of this.#slots.values()) this.#remove(slot, "reconnected");
    if (this.space !== null) this.#host.emit("space", (this.space = null));
  }

  /**
   * @param {Uint8Array} section
   * @param {string | null} avatarId It stays in view through a change of space.
   */
  apply(section, avatarId = null) {
    const formerSpace = this.space;
    // The client leaves its space when its avatar dies, and is still to hear that it was destroyed.
    this.#avatarId = avatarId ?? this.#avatarId;
    ++this.#sections;
    try {
      this.#readSection(new BitReader(section));
    } finally {
      const { entities, emit } = this.#host;
      if (this.space !== formerSpace) emit("space", this.space);
      for (const { event, entity } of this.#events.splice(0)) if (entities.get(entity.id) === entity) emit(event, entity);
    }
  }

  /** @param {BitReader} reader */
  #readSection(reader) {
    const tick = Math.max(widen(reader.bits(tickBits), tickBits, this.tick), 0);
    if (tick > this.tick) {
      this.clock.hear((this.tick = tick));
      // The one tick more covers a lost packet.
      this.#shared.delay.setTarget(1 + 2.5 * this.clock.jitter + this.#extraDelay, this.clock.ticks());
    }
    let handleBits = reader.bits(5);
    if (handleBits === 0) {
      this.#readSpace(reader, tick);
      handleBits = reader.bits(5);
    }
    if (handleBits === 0) throw new ProtocolError("damaged data: the handles have no sound width");
    while (reader.remaining >= runKindBits) {
      const run = reader.bits(runKindBits);
      if (run === Run.end) break;
      if (run > Run.packedRun) throw new ProtocolError("damaged data: there is no such kind of run");
      const header = run >= Run.whole && this.#readRunHeader(reader, tick, run === Run.whole);
      if (header && run === Run.packedRun) {
        this.#groupTables.readPackedRun(reader, handleBits, tick, (handle) =>
          this.#readEntity(reader, header, handle === undefined ? discarded : this.#slot(handle)),
        );
        continue;
      }
      for (let left = reader.gamma(); left > 0; --left) {
        const slot = this.#slot(reader.bits(handleBits));
        if (header) {
          this.#readEntity(reader, header, slot);
        } else if (tick > slot.tick) {
          slot.tick = tick;
          this.#remove(slot, run === Run.left ? "leftView" : "destroyed");
        }
      }
    }
  }

  /**
   * @param {BitReader} reader
   * @param {number} tick
   */
  #readSpace(reader, tick) {
    const space = idText(reader.bigBits(64));
    const since = tick + 1 - reader.gamma();
    if (since < 1) throw new ProtocolError("damaged data: a space was entered before the first tick");
    if (since <= this.#spaceTick) return;
    // Their departures may come later, or in another packet. Those that have come along enter again.
    for (const slot of this.#slots.values()) {
      const stored = slot.current?.stored;
      if (stored?.histories[0] && stored.id !== this.#avatarId) this.#remove(slot, "leftView");
    }
    this.space = space;
    this.#spaceTick = since;
  }

  /** @param {number} handle */
  #slot(handle) {
    let slot = this.#slots.get(handle);
    if (slot) return slot;
    if (this.#slots.size === maxHandles)
      throw new ProtocolError(`damaged data: the server has used over ${maxHandles} handles`);
    this.#slots.set(handle, (slot = { tick: 0, current: undefined }));
    return slot;
  }

  /**
   * @param {BitReader} reader
   * @param {number} tick
   * @param {boolean} isWhole
   * @returns {RunHeader}
   */
  #readRunHeader(reader, tick, isWhole) {
    const interval = reader.gamma();
    /** @type {SentPart[]} */
    const parts = [];
    for (let part = 0; part < this.#parts.length; ++part) if (reader.bits(1) === 1) parts.push({ part, formats: [] });
    let last = { size: 0, width: 0 };
    /** @param {number} size */
    const readWidth = (size) => {
      if (size !== last.size || reader.bits(1) === 0) last = { size, width: reader.bits(size) };
      return last.width;
    };
    for (const { part, formats } of parts) {
      this.#parts[part].forEach((codec, place) => {
        if (isWhole || reader.bits(1) === 1)
          formats.push({ place, codec, width: isWhole || !codec.widthBits ? 0 : readWidth(codec.widthBits) });
      });
    }
    return { tick, isWhole, interval, parts, now: this.clock.ticks() };
  }

  /**
   * Reads all before it changes anything, so that damaged data leaves no entity half made.
   * @param {BitReader} reader
   * @param {RunHeader} header
   * @param {HandleSlot} slot
   */
  #readEntity(reader, header, slot) {
    ++this.updates;
    const id = header.isWhole ? idText(reader.bigBits(64)) : undefined;
    const histories = header.isWhole ? undefined : slot.current?.stored.histories;
    const values = header.parts.map(({ part, formats }) => {
      const leaves = histories?.[part]?.latest.leaves.slice() ?? [];
      for (const { place, codec, width } of formats) {
        leaves[place] = width > 0 ? codec.readDelta?.(reader, width, leaves[place] ?? 0) : codec.read(reader);
      }
      return leaves;
    });
    const isOfFormerSpace = header.isWhole && header.tick < this.#spaceTick && header.parts[0]?.part === 0;
    if (header.tick <= slot.tick || (isOfFormerSpace && id !== this.#avatarId)) return;
    const changed = id === undefined ? [] : this.#admitEntity(header, id, slot);
    if (!slot.current) return;

    const { stored, entity } = slot.current;
    const { tick, interval, parts, now } = header;
    for (let index = 0; index < parts.length; ++index) {
      if (this.#takePart(header, stored, parts[index], values[index])) changed.push(parts[index].part);
    }
    if (stored.eventSection === this.#sections) {
      // Parts of different rates come as updates of their own.
      stored.changed.push(...changed);
    } else if (stored.tick === 0 || changed.length > 0) {
      this.#events.push({ event: stored.tick === 0 ? "enter" : "change", entity });
      stored.eventSection = this.#sections;
      stored.changed = changed;
    } else if (tick > stored.tick) {
      stored.changed = changed;
    }
    if (tick < stored.tick) return;
    stored.tick = tick;
    stored.interval = interval;
    stored.delay.setTarget(interval, now);
  }

  /**
   * Returns whether the part has come or changed.
   * @param {RunHeader} header
   * @param {ReplicaEntity} stored
   * @param {SentPart} sent
   * @param {unknown[]} leaves
   */
  #takePart({ tick, isWhole, interval }, stored, { part, formats }, leaves) {
    const history = stored.histories[part];
    if (!history) {
      if (isWhole) stored.histories[part] = new ValueHistory({ tick, leaves });
      return isWhole;
    }
    const former = history.latest;
    if (tick <= former.tick) return false;
    history.add({ tick, leaves }, Math.max(stored.interval, interval));
    history.forgetBefore(former.tick < this.#spaceTick ? tick : smoothTickOf(this.#shared, stored) - interval);
    return formats.some(({ place }) => !isSame(former.leaves[place], leaves[place]));
  }

  /**
   * Returns the parts that have gone.
   * @param {RunHeader} header
   * @param {string | null} id
   * @param {HandleSlot} slot
   */
  #admitEntity({ tick, parts }, id, slot) {
    if (slot.current?.stored.id !== id) this.#remove(slot, "leftView");
    if (!slot.current) {
      const { entities } = this.#host;
      if (id === null || entities.has(id)) throw new ProtocolError("damaged data: an entity has no id, or two handles");
      const histories = this.#parts.map(() => undefined);
      const delay = new InterpolationDelay(maxDelayChange.interval);
      const stored = { id, tick: 0, interval: 0, delay, histories, changed: [], eventSection: 0, space: null };
      slot.current = { stored, entity: new Entity(this.#shared, stored) };
      entities.set(id, slot.current.entity);
    }
    slot.tick = tick;
    if (tick >= this.#spaceTick) slot.current.stored.space = this.space;
    const { histories } = slot.current.stored;
    const gone = [...histories.keys()].filter((part) => histories[part] && !parts.some((sent) => sent.part === part));
    for (const part of gone) histories[part] = undefined;
    return gone;
  }

  /**
   * @param {HandleSlot} slot
   * @param {Departure} why
   */
  #remove(slot, why) {
    if (!slot.current) return;
    const { entity } = slot.current;
    slot.current = undefined;
    this.#host.entities.delete(entity.id);
    this.#host.emit("leave", entity, why);
  }
}
