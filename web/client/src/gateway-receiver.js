// What a gateway and a client say on one connection; see docs/internals/replication-format.md.

import { ByteReader, ByteWriter, ProtocolError } from "./bytes.js";
import { DelayedReplica } from "./replica/delayed-replica.js";
import { Replica } from "./replica/replica.js";
import { readSchema } from "./schema.js";
import { decode, idText } from "./values.js";

/** @import { Entity } from "./replica/entity.js" */
/** @import { Schema } from "./schema.js" */
/** @import { CellsReport, Position } from "./types.js" */

/** @typedef {{user: string, tick: number, tickHz: number, wrap: {min: Position, max: Position}, schema: Schema}} Welcome */

/**
 * The client, as each of its connections sees it.
 * @typedef {object} Host
 * @property {Map<string, Entity>} entities
 * @property {() => number} seconds
 * @property {number} extraDelaySeconds
 * @property {number} pastSeconds
 * @property {(event: string, ...values: unknown[]) => void} emit
 * @property {(message: Uint8Array, isReliable: boolean) => void} send
 * @property {(session: Session) => void} onWelcome
 * @property {(type: string, value: unknown) => void} onMessage
 * @property {(call: number, type: string, value: unknown) => void} onReply
 */

/** @typedef {Pick<Host, "entities" | "seconds" | "extraDelaySeconds" | "emit">} ReplicaHost */
/** @typedef {{welcome: Welcome, replica: Replica, delayedReplica: DelayedReplica | undefined}} Session */

const FromGateway = {
  welcome: 0,
  avatar: 1,
  message: 2,
  reply: 3,
  bytes: 4,
  state: 5,
  cells: 6,
  reset: 7,
  dismissal: 8,
  pace: 9,
};
const FromClient = { ready: 0, message: 1, call: 2, received: 3, watchCells: 4 };

/**
 * @param {number} index Of its type
 * @param {Uint8Array} value
 * @param {{number: number, timeoutSeconds: number}} [call]
 */
export function typedMessage(index, value, call) {
  const writer = new ByteWriter().u8(call ? FromClient.call : FromClient.message);
  if (call) writer.integer(call.number, 4).integer(Math.ceil(1000 * call.timeoutSeconds), 4);
  return writer.count(index).raw(value).bytes;
}

/** @param {boolean} watches */
export const watchCellsMessage = (watches) => Uint8Array.of(FromClient.watchCells, Number(watches));

/** @param {ByteReader} reader */
function readBox(reader) {
  const readCorner = () => ({ x: reader.f64(), y: reader.f64(), z: reader.f64() });
  return { min: readCorner(), max: readCorner() };
}

/**
 * @param {ByteReader} reader
 * @returns {Welcome}
 */
function readWelcome(reader) {
  const [user, tick, tickHz] = [String(reader.u64()), Number(reader.u64()), reader.f64()];
  if (!(tickHz > 0 && tickHz < 1e9 && Number.isSafeInteger(tick)))
    throw new ProtocolError("the server's clock makes no sense");
  return { user, tick, tickHz, wrap: readBox(reader), schema: readSchema(reader) };
}

/**
 * @param {ByteReader} reader
 * @returns {CellsReport}
 */
function readCells(reader) {
  const u64 = () => Number(reader.u64());
  const i32 = () => reader.unsigned(4) | 0;
  const readCell = () => ({ bounds: readBox(reader), depth: i32(), worker: i32(), entities: u64(), ghosts: u64() });
  const totals = { tick: u64(), entities: u64(), handovers: u64(), cellCount: u64() };
  return { ...totals, cells: Array.from({ length: reader.length() }, readCell) };
}

/** @param {ByteReader} reader */
function readPace(reader) {
  const pace = reader.f32();
  if (!(pace >= 0 && pace <= 1)) throw new ProtocolError("the server's pace makes no sense");
  return pace;
}

export class GatewayReceiver {
  /** The gateway has told the client not to come back. */
  isDismissed = false;
  #host;
  /** @type {Session | undefined} */
  #session;
  /** @type {string | null} */
  #avatarId = null;

  /** @param {Host} host */
  constructor(host) {
    this.#host = host;
  }

  /** @param {Uint8Array} section */
  onSection(section) {
    if (!this.#session) return false;
    const { replica, delayedReplica } = this.#session;
    replica.apply(section, this.#avatarId);
    delayedReplica?.add(section, this.#avatarId, replica.clock.pace);
    return true;
  }

  /**
   * @param {Uint8Array} message
   * @param {boolean} isReliable
   */
  onMessage(message, isReliable) {
    const reader = new ByteReader(message);
    const kind = reader.u8();
    if (kind === FromGateway.dismissal) this.isDismissed = true;
    else if (this.#session) this.#take(kind, reader, this.#session);
    else if (kind === FromGateway.welcome && isReliable) this.#begin(readWelcome(reader));
  }

  /** @param {Welcome} welcome */
  #begin(welcome) {
    const delayedReplica = this.#host.pastSeconds > 0 ? new DelayedReplica(welcome, this.#host) : undefined;
    this.#session = { welcome, replica: new Replica(welcome, this.#host), delayedReplica };
    this.#host.send(Uint8Array.of(FromClient.ready), true);
    this.#host.onWelcome(this.#session);
  }

  /**
   * @param {number} kind
   * @param {ByteReader} reader
   * @param {Session} session
   */
  #take(kind, reader, { welcome, replica }) {
    const host = this.#host;
    /** @returns {[string, unknown]} */
    const readTyped = () => {
      const index = reader.count();
      const type = welcome.schema.toClients[index];
      if (!type) throw new ProtocolError(`there is no server message of type ${index}`);
      return [type.name, decode(type.shape, reader)];
    };
    switch (kind) {
      case FromGateway.avatar:
        return host.emit("avatar", (this.#avatarId = idText(reader.u64())));
      case FromGateway.message:
        return host.onMessage(...readTyped());
      case FromGateway.reply:
        return host.onReply(reader.unsigned(4), ...readTyped());
      case FromGateway.bytes:
        return host.emit("bytes", reader.rest().slice());
      case FromGateway.state:
        host.send(new ByteWriter().u8(FromClient.received).count(reader.count()).bytes, true);
        return void this.onSection(reader.rest());
      case FromGateway.cells:
        return host.emit("cells", readCells(reader));
      case FromGateway.reset:
        return host.emit("reset");
      case FromGateway.pace:
        return void (replica.clock.pace = readPace(reader));
    }
  }
}
