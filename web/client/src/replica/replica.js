import { BitReader } from "./bits.js";
import { ProtocolError, widen } from "../bytes.js";
import { delayAt, Entity, networkTick } from "./entity.js";
import { EntityTable } from "./entity-table.js";
import { ValueHistory, InterpolationDelay } from "./value-history.js";
import { layOut } from "./layout.js";
import { RunReader, widthBits } from "./run-reader.js";
import { ServerClock } from "./server-clock.js";
import { idText, isSame } from "../values.js";

/** @import { ReplicaHost, Welcome } from "../gateway-receiver.js" */
/** @import { ReplicaEntity } from "./entity.js" */
/** @import { Departure } from "../types.js" */
/** @import { RunHeader, SentPart } from "./run-reader.js" */

/**
 * What a handle stands for.
 * @typedef {object} HandleSlot
 * @property {number} tick Of the last time that an entity came whole or went. Whatever is older is void.
 * @property {Current | undefined} current
 */

/** @typedef {{stored: ReplicaEntity, entity: Entity, event: "enter" | "change", eventSection: number}} Current */

const tickBits = 24;
/** A handle is remembered after its entity has gone, so this bounds the memory that a server can take. */
const maxHandles = 2 ** 22;
const maxDelayChange = { network: 0.25, interval: 0.5 };

/**
 * An entity has an object for its delay only while that changes, which spares most a cache miss in each frame.
 * @param {ReplicaEntity} stored
 * @param {number} interval
 * @param {number} now
 * @param {number} unseen The delay that would show its last update
 */
function followInterval(stored, interval, now, unseen) {
  const present = stored.interval === 0 ? interval : delayAt(stored.delay, now);
  stored.interval = interval;
  if (present === interval) {
    stored.delay = interval;
    return;
  }
  if (typeof stored.delay === "number") {
    stored.delay = new InterpolationDelay(maxDelayChange.interval);
    stored.delay.setTarget(present, now);
  }
  stored.delay.setTarget(interval, now, unseen);
}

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
  #runReader;
  /**
   * They are told of once their section is read, so that references within it resolve.
   * @type {Current[]}
   */
  #events = [];
  #sections = 0;
  /** In ticks, as of the section that is being read. */
  #now = 0;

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
    this.#runReader = new RunReader(parts, {
      onEntity: (reader, header, handle, extraBits) => this.#readEntity(reader, header, handle, extraBits),
      onDeparture: (handle, tick, why) => this.#takeDeparture(handle, tick, why),
    });
    this.clock = new ServerClock(tickHz, host.seconds);
    const table = new EntityTable(parts.map((leaves) => leaves.length));
    const delay = new InterpolationDelay(maxDelayChange.network);
    this.#shared = { components, axes, table, clock: this.clock, delay };
    this.#extraDelay = host.extraDelaySeconds * tickHz;
  }

  get smoothTick() {
    return networkTick(this.#shared, this.clock.ticks()) - 1;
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
      const { emit } = this.#host;
      if (this.space !== formerSpace) emit("space", this.space);
      for (const { event, entity, stored } of this.#events.splice(0))
        if (this.#shared.table.holds(stored.row, stored.serial)) emit(event, entity);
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
    let handleBits = reader.bits(widthBits);
    if (handleBits === 0) {
      this.#readSpace(reader, tick);
      handleBits = reader.bits(widthBits);
    }
    this.#now = this.clock.ticks();
    this.#runReader.read(reader, tick, handleBits);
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
   * @param {number} handle
   * @param {number} tick
   * @param {Departure} why
   */
  #takeDeparture(handle, tick, why) {
    const slot = this.#slot(handle);
    if (tick <= slot.tick) return;
    slot.tick = tick;
    this.#remove(slot, why);
  }

  /**
   * Reads all before it changes anything, so that damaged data leaves no entity half made.
   * @param {BitReader} reader
   * @param {RunHeader} header
   * @param {number} handle
   * @param {number} extraBits
   */
  #readEntity(reader, header, handle, extraBits) {
    ++this.updates;
    const slot = header.isWhole ? this.#slot(handle) : this.#slots.get(handle);
    const id = header.isWhole ? idText(reader.bigBits(64)) : undefined;
    const histories = header.isWhole ? undefined : slot?.current?.stored.histories;
    for (const { part, formats } of header.parts) {
      const history = histories?.[part];
      for (const format of formats) {
        const { place, codec, width } = format;
        const latest = width > 0 && history ? history.values[history.latest + place] : 0;
        format.value = width > 0 ? codec.readDelta?.(reader, width + extraBits, latest) : codec.read(reader);
      }
    }
    const isOfFormerSpace = header.isWhole && header.tick < this.#spaceTick && header.parts[0]?.part === 0;
    if (!slot || header.tick <= slot.tick || (isOfFormerSpace && id !== this.#avatarId)) return;
    if (id !== undefined) this.#admitEntity(header, id, slot);
    if (slot.current) this.#takeEntity(header, slot.current);
  }

  /**
   * @param {RunHeader} header
   * @param {Current} current
   */
  #takeEntity(header, current) {
    const { tick, interval, parts } = header;
    const now = this.#now;
    const { stored } = current;
    const arriving = networkTick(this.#shared, now);
    const longerInterval = Math.max(stored.interval, interval);
    if (tick >= stored.tick && stored.delay !== interval) {
      followInterval(stored, interval, now, arriving - stored.tick);
      this.#shared.table.copyDelay(stored);
    }
    const delay = delayAt(stored.delay, now);
    const shown = arriving - delay;
    // While the delay is too short, a part may have been drawn at rest for want of this update.
    const restedUntil = delay < interval ? Math.floor(shown) : 0;
    for (const sent of parts) {
      if (this.#takePart(header, stored, sent, shown, longerInterval, restedUntil)) this.#noteChange(current, sent.part);
    }
    if (tick <= stored.tick) return;
    stored.latestSection = this.#sections;
    stored.tick = tick;
  }

  /**
   * Parts of different rates come as updates of their own, and still make one event.
   * @param {Current} current
   * @param {number} part
   */
  #noteChange(current, part) {
    current.stored.changeSections[part] = current.stored.latestSection = this.#sections;
    if (current.eventSection === this.#sections) return;
    current.eventSection = this.#sections;
    current.event = "change";
    this.#events.push(current);
  }

  /**
   * Returns whether the part has come or changed.
   * @param {RunHeader} header
   * @param {ReplicaEntity} stored
   * @param {SentPart} sent
   * @param {number} shown No earlier tick will be shown again.
   * @param {number} longerInterval Of this update's and the last one's
   * @param {number} restedUntil
   */
  #takePart({ tick, isWhole, interval }, stored, { part, formats }, shown, longerInterval, restedUntil) {
    let hasChanged = isWhole && !stored.histories[part];
    if (hasChanged) stored.histories[part] = new ValueHistory(this.#parts[part].length);
    const history = stored.histories[part];
    if (!history || tick <= history.tick) return false;
    const isFirstInSpace = history.tick < this.#spaceTick;
    if (isFirstInSpace || history.tick < shown + 0.5) this.#shared.table.forget(stored.row, part);
    history.forgetBefore(shown - interval);
    history.add(tick, longerInterval, restedUntil);
    if (isFirstInSpace) history.forgetBefore(tick);
    const { values, latest } = history;
    for (const { place, value } of formats) {
      hasChanged ||= !isSame(values[latest + place], value);
      values[latest + place] = value;
    }
    return hasChanged;
  }

  /**
   * @param {RunHeader} header
   * @param {string | null} id
   * @param {HandleSlot} slot
   */
  #admitEntity({ tick, parts }, id, slot) {
    if (slot.current?.stored.id !== id) this.#remove(slot, "leftView");
    const current = (slot.current ??= this.#makeEntity(id));
    slot.tick = tick;
    if (tick >= this.#spaceTick) current.stored.space = this.space;
    current.stored.histories.forEach((history, part, histories) => {
      if (!history || parts.some((sent) => sent.part === part)) return;
      histories[part] = undefined;
      this.#shared.table.forget(current.stored.row, part);
      this.#noteChange(current, part);
    });
  }

  /** @param {string | null} id */
  #makeEntity(id) {
    const { entities } = this.#host;
    if (id === null || entities.has(id)) throw new ProtocolError("damaged data: an entity has no id, or two handles");
    const histories = this.#parts.map(() => undefined);
    const changeSections = this.#parts.map(() => 0);
    /** @type {ReplicaEntity} */
    const stored = {
      id,
      row: 0,
      serial: 0,
      tick: 0,
      interval: 0,
      delay: 0,
      histories,
      changeSections,
      latestSection: 0,
      space: null,
    };
    this.#shared.table.add(stored);
    /** @type {Current} */
    const current = { stored, entity: new Entity(this.#shared, stored), event: "enter", eventSection: this.#sections };
    entities.set(id, current.entity);
    this.#events.push(current);
    return current;
  }

  /**
   * @param {HandleSlot} slot
   * @param {Departure} why
   */
  #remove(slot, why) {
    if (!slot.current) return;
    const { entity, stored } = slot.current;
    this.#shared.table.remove(stored);
    slot.current = undefined;
    this.#host.entities.delete(entity.id);
    this.#host.emit("leave", entity, why);
  }
}
