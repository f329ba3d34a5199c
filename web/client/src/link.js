// The link packets of docs/internals/protocol.md, for a carrier that keeps their order.

import { AckTracker, InFlightPackets, longBitsMark } from "./acknowledgements.js";
import { ByteReader, ByteWriter, ProtocolError } from "./bytes.js";
import { ReliableReceiver, UnreliableReceiver } from "./incoming.js";
import { maxSendQueue, ReliableSender, UnreliableSender } from "./outgoing.js";

const wireVersion = 2;
const Flag = { version: 0x40, probe: 0x20, reliable: 0x10, unreliable: 0x08 };
const maxPayload = 1200;
/** A server drops what comes once 256 packets are unread. TCP sees to the rate. */
const maxUnanswered = 128;
const probeSeconds = 0.1;

/**
 * @typedef {object} Receiver
 * @property {(message: Uint8Array, isReliable: boolean) => void} onMessage
 * @property {(section: Uint8Array) => boolean} onSection Returns whether it accepts it.
 */

export class VersionError extends ProtocolError {}

export class Link {
  #receiver;
  #acks = new AckTracker();
  #reliableIn = new ReliableReceiver();
  #unreliableIn = new UnreliableReceiver();
  #reliableOut = new ReliableSender();
  #unreliableOut = new UnreliableSender();
  #inFlight = new InFlightPackets(({ segment, ackedUpTo }, hasArrived) => {
    if (hasArrived) this.#acks.confirmed = ackedUpTo;
    if (segment) this.#reliableOut.settle(segment, hasArrived);
  });
  #counts = { packetsSent: 0, packetsReceived: 0, bytesSent: 0, bytesReceived: 0 };
  #isHeard = false;
  #owesAck = false;
  #lastEliciting = -Infinity;

  /** @param {Receiver} receiver */
  constructor(receiver) {
    this.#receiver = receiver;
  }

  get statistics() {
    const { roundTrip, jitter, loss } = this.#inFlight;
    const sendQueue = this.#reliableOut.queued;
    return { roundTripMs: 1000 * roundTrip, jitterMs: 1000 * jitter, loss, ...this.#counts, sendQueue };
  }

  /**
   * @param {Uint8Array} message
   * @param {boolean} isReliable
   * @param {number} now
   */
  send(message, isReliable, now) {
    if (!isReliable) return this.#unreliableOut.push(message, now);
    if (this.#reliableOut.queued + message.length > maxSendQueue) {
      throw new RangeError(
        `reliable messages are sent faster than they are taken; at most ${maxSendQueue} bytes can wait`,
      );
    }
    return this.#reliableOut.push(message);
  }

  /**
   * @param {Uint8Array} payload
   * @param {number} now
   */
  receive(payload, now) {
    const packet = new ByteReader(payload);
    const flags = packet.u8();
    if (flags & Flag.version) {
      const version = packet.unsigned(2);
      if (version !== wireVersion) {
        throw new VersionError(
          `version ${version} of the wire format was offered to a side that speaks version ${wireVersion}`,
        );
      }
    } else if (this.#acks.end === 0) {
      throw new ProtocolError("the first packet states no version");
    }
    if (!this.#acks.admit(packet.unsigned(2), now)) return;
    ++this.#counts.packetsReceived;
    this.#counts.bytesReceived += payload.length;
    if (flags & longBitsMark) {
      this.#inFlight.readAcknowledgement(packet, flags & longBitsMark, now);
      this.#isHeard = true;
    }
    if (flags & Flag.probe || packet.remaining > 0) this.#owesAck = true;

    const receiver = this.#receiver;
    const isKept =
      !(flags & Flag.reliable) || this.#reliableIn.readSegment(packet, (message) => receiver.onMessage(message, true));
    if (flags & Flag.unreliable) this.#unreliableIn.readItems(packet, (message) => receiver.onMessage(message, false));
    if (isKept && (packet.remaining === 0 || receiver.onSection(packet.rest()))) this.#acks.acceptNewest();
  }

  /**
   * The next payload to send, if there is one.
   * @param {number} now
   */
  write(now) {
    const { fields, mark } = this.#acks.acknowledgement(now);
    const header = new ByteWriter();
    if (!this.#isHeard) header.integer(wireVersion, 2);
    header.integer(this.#inFlight.nextNumber, 2).raw(fields);

    const content = new ByteWriter();
    const maySend = this.#inFlight.unanswered < maxUnanswered;
    const segment = maySend ? this.#reliableOut.writeSegment(content) : undefined;
    const hasItems =
      maySend && this.#unreliableOut.writeItems(content, maxPayload - 1 - header.size - content.size, now);
    const isWaiting = !this.#isHeard || this.#inFlight.unanswered > 0;
    const isProbe = isWaiting && now - this.#lastEliciting >= probeSeconds;
    const isAckEliciting = isProbe || content.size > 0;
    if (!isAckEliciting && !this.#owesAck) return undefined;

    const flags =
      (this.#isHeard ? 0 : Flag.version) |
      (isProbe ? Flag.probe : 0) |
      (segment ? Flag.reliable : 0) |
      (hasItems ? Flag.unreliable : 0);
    const { bytes } = new ByteWriter()
      .u8(flags | mark)
      .raw(header.bytes)
      .raw(content.bytes);
    this.#inFlight.add({ time: now, isAckEliciting, ackedUpTo: this.#acks.end, segment });
    this.#owesAck = false;
    if (isAckEliciting) this.#lastEliciting = now;
    ++this.#counts.packetsSent;
    this.#counts.bytesSent += bytes.length;
    return bytes;
  }
}
