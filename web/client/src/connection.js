import { ByteWriter, ProtocolError, textOf, utf8 } from "./bytes.js";
import { DelayLine } from "./conditions.js";
import { Link, VersionError } from "./link.js";
import { denialText, PacketType } from "./netcode.js";
import { seconds } from "./time.js";

/** @import { Receiver } from "./link.js" */
/** @import { Netcode } from "./netcode.js" */
/** @import { NetworkConditions } from "./types.js" */

/**
 * @typedef {object} CloseStatus
 * @property {string} reason
 * @property {boolean} isRefusal Another connection would end the same way.
 */

const CloseCause = { closed: 0x80, wrongVersion: 0x81, violation: 0x82 };
const maxReason = 1024;
const repeatSeconds = 0.1;
const drainSeconds = 2;
const updateMs = 20;
/** The packets of one tick come in a burst, and share an acknowledgement. */
const ackDelaySeconds = 0.01;

/** One WebSocket, from the handshake to the close packet. */
export class Connection {
  #socket;
  #netcode;
  #onEnd;
  #link;
  #arriving;
  #departing;
  #timer = setInterval(() => this.#update(), updateMs);
  /** @type {"opening" | "requesting" | "responding" | "connected" | "ended"} */
  #state = "opening";
  /** @type {Uint8Array} */
  #challenge = new Uint8Array();
  #newestSequence = -1n;
  #started = seconds();
  #lastHeard = seconds();
  #lastSent = -Infinity;
  #isFlushDue = false;
  /** @type {{reason: string, deadline: number} | undefined} */
  #leaving;

  /**
   * @param {WebSocket} socket One that is still opening
   * @param {Netcode} netcode
   * @param {Receiver} receiver
   * @param {{conditions: () => Required<NetworkConditions>, onEnd: (status: CloseStatus) => void}} client
   */
  constructor(socket, netcode, receiver, { conditions, onEnd }) {
    this.#socket = socket;
    this.#netcode = netcode;
    this.#onEnd = onEnd;
    this.#arriving = new DelayLine(conditions);
    this.#departing = new DelayLine(conditions);
    // A listener may end the connection in the middle of a packet.
    this.#link = new Link({
      onMessage: (message, isReliable) => this.#state !== "ended" && receiver.onMessage(message, isReliable),
      onSection: (section) => this.#state !== "ended" && receiver.onSection(section),
    });
    const onLoss = () => {
      // A query may hold a secret, and games show this text.
      const [url] = socket.url.split("?");
      const reason = this.#state === "opening" ? `cannot open a WebSocket to ${url}` : "the WebSocket has closed";
      this.#arriving.add(() => this.drop(reason));
    };
    socket.binaryType = "arraybuffer";
    socket.addEventListener("open", () => this.#state === "opening" && this.#enter("requesting"));
    socket.addEventListener("message", ({ data }) => this.#arriving.add(() => this.#receive(data)));
    socket.addEventListener("error", onLoss);
    socket.addEventListener("close", onLoss);
  }

  get statistics() {
    return this.#link.statistics;
  }

  /**
   * What one script sends leaves together when it has run.
   * @param {Uint8Array} message
   * @param {boolean} isReliable
   */
  send(message, isReliable) {
    this.#link.send(message, isReliable, seconds());
    if (this.#isFlushDue) return;
    this.#isFlushDue = true;
    queueMicrotask(() => {
      this.#isFlushDue = false;
      this.#flush();
    });
  }

  /**
   * Closes once its reliable messages have arrived.
   * @param {string} reason
   */
  leave(reason) {
    this.#leaving ??= { reason, deadline: seconds() + drainSeconds };
  }

  /**
   * Ends without telling the server.
   * @param {string} reason
   */
  drop(reason, isRefusal = false) {
    if (this.#state === "ended") return;
    this.#state = "ended";
    clearInterval(this.#timer);
    this.#departing.release(Infinity);
    this.#socket.close();
    this.#onEnd({ reason, isRefusal });
  }

  /** @param {"requesting" | "responding" | "connected"} state */
  #enter(state) {
    this.#state = state;
    this.#lastSent = -Infinity;
    this.#flush();
  }

  /** @param {unknown} data */
  #receive(data) {
    if (this.#state === "ended") return;
    const packet = data instanceof ArrayBuffer && this.#netcode.open(new Uint8Array(data));
    if (!packet) return this.drop("a packet from the server does not decrypt");
    const { type, sequence, body } = packet;
    if (type >= PacketType.keepAlive) {
      if (sequence <= this.#newestSequence) return;
      this.#newestSequence = sequence;
    } else if (this.#state === "connected") {
      return;
    }
    this.#lastHeard = seconds();

    if (type === PacketType.denied) {
      this.drop(denialText(body));
    } else if (type === PacketType.disconnect) {
      this.drop("the server has disconnected");
    } else if (type === PacketType.challenge && this.#state === "requesting") {
      this.#challenge = body;
      this.#enter("responding");
    } else if (type === PacketType.keepAlive && this.#state === "responding") {
      this.#enter("connected");
    } else if (type === PacketType.payload && this.#state === "connected") {
      this.#receivePayload(body);
    }
    // Timers hardly run in a hidden tab, so the server's packets keep the connection alive.
    if (this.#lastHeard - this.#lastSent >= ackDelaySeconds) this.#update();
  }

  /** @param {Uint8Array} payload */
  #receivePayload(payload) {
    if (payload[0] >= CloseCause.closed) {
      const isRefusal = payload[0] === CloseCause.wrongVersion || payload[0] === CloseCause.violation;
      return this.#disconnect(textOf(payload.subarray(1, 1 + maxReason)), isRefusal);
    }
    if (this.#arriving.loses()) return;
    try {
      this.#link.receive(payload, this.#lastHeard);
    } catch (error) {
      this.#sendClose(
        error instanceof VersionError ? CloseCause.wrongVersion : CloseCause.violation,
        String(Object(error).message),
      );
      if (!(error instanceof ProtocolError)) throw error;
    }
  }

  #update() {
    const now = seconds();
    const { timeoutSeconds, lifetimeSeconds } = this.#netcode;
    if (this.#leaving && (this.statistics.sendQueue === 0 || now > this.#leaving.deadline)) {
      this.#sendClose(CloseCause.closed, this.#leaving.reason);
    } else if (this.#state !== "connected" && now - this.#started >= lifetimeSeconds) {
      this.drop("the token expired before the server took it");
    } else if (now - this.#lastHeard > timeoutSeconds) {
      const hint = this.#state === "requesting" ? "; it does not accept the token" : "";
      this.drop(`the server was silent for ${timeoutSeconds} s${hint}`);
    } else {
      this.#flush();
    }
  }

  #flush() {
    const now = seconds();
    for (let payload; this.#state === "connected" && (payload = this.#link.write(now));) {
      if (!this.#departing.loses()) this.#sendSealed(PacketType.payload, payload);
    }
    if (now - this.#lastSent < repeatSeconds) return;
    if (this.#state === "requesting") this.#sendPacket(this.#netcode.request);
    if (this.#state === "responding") this.#sendSealed(PacketType.response, this.#challenge);
    if (this.#state === "connected") this.#sendSealed(PacketType.keepAlive, new Uint8Array(8));
  }

  /**
   * @param {number} cause
   * @param {string} reason
   */
  #sendClose(cause, reason) {
    this.#sendSealed(PacketType.payload, new ByteWriter().u8(cause).raw(utf8(reason).subarray(0, maxReason)).bytes);
    this.#disconnect(reason, cause !== CloseCause.closed);
  }

  /**
   * @param {string} reason
   * @param {boolean} isRefusal
   */
  #disconnect(reason, isRefusal) {
    this.#sendSealed(PacketType.disconnect, new Uint8Array());
    this.drop(reason, isRefusal);
  }

  /**
   * @param {number} type
   * @param {Uint8Array} body
   */
  #sendSealed(type, body) {
    this.#sendPacket(this.#netcode.seal(type, body));
  }

  /** @param {Uint8Array} packet */
  #sendPacket(packet) {
    this.#lastSent = seconds();
    this.#departing.add(() => this.#socket.readyState === this.#socket.OPEN && this.#socket.send(packet));
  }
}
