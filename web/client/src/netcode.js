// The token and packets of netcode 1.02; see docs/internals/protocol.md.

import { ByteReader, ByteWriter, utf8, viewOf } from "./bytes.js";
import { Cipher } from "./cipher.js";

export const PacketType = { denied: 1, challenge: 2, response: 3, keepAlive: 4, payload: 5, disconnect: 6 };

/** By the one byte of a denial. That of a full server has none. */
const denials = new Map([
  [undefined, "is full"],
  [1, "finds the token expired; if it is fresh, the minter's clock is behind the server's"],
  [2, "finds the token older than its own start; if it is fresh, the minter's clock is behind the server's"],
  [3, "has seen the token before; each connection needs a fresh one"],
  [4, "refuses a token that names any address but its own"],
  [5, "refuses a token without a time of issue in its user data"],
  [6, "refuses the token, since the minter's clock is ahead of the server's"],
]);

/** @param {Uint8Array} body */
export const denialText = (body) => `the server ${denials.get(body[0]) ?? "refuses the token"}`;

const version = utf8("NETCODE 1.02\0");
const tokenSize = 2048;
const addressSizes = new Map([
  [1, 4 + 2],
  [2, 16 + 2],
]);

/** Seals and opens the packets of the one connection that a token is good for. */
export class Netcode {
  #associated;
  #sealer;
  #opener;
  #sent = 0n;

  /** @param {Uint8Array} token */
  constructor(token) {
    if (token.length !== tokenSize) throw new Error(`a token has ${tokenSize} bytes, but this has ${token.length}`);
    const reader = new ByteReader(token);
    if (reader.raw(version.length).some((byte, index) => byte !== version[index])) {
      throw new Error("the token is not one of netcode 1.02");
    }
    const [protocol, created, expires] = [reader.u64(), reader.u64(), reader.u64()];
    const nonceAndSealed = reader.raw(24 + 1024);
    const timeout = reader.unsigned(4) | 0;
    if (timeout === 0) throw new Error("the token's timeout is 0 s; it must be from 1 up, or negative for none");
    for (let left = reader.unsigned(4); left > 0; --left) {
      const size = addressSizes.get(reader.u8());
      if (!size) throw new Error("the token holds an address of no known kind");
      reader.raw(size);
    }
    this.#sealer = new Cipher(reader.raw(32));
    this.#opener = new Cipher(reader.raw(32));
    this.#associated = new ByteWriter().raw(version).u64(protocol).u8(0).bytes;

    this.request = new ByteWriter().u8(0).raw(version).u64(protocol).u64(expires).raw(nonceAndSealed).bytes;
    this.timeoutSeconds = timeout < 0 ? Infinity : timeout;
    /** The player's clock may be far off, so only the length of the token's life counts. */
    this.lifetimeSeconds = Number(expires - created);
  }

  /**
   * @param {number} type
   * @param {Uint8Array} body
   */
  seal(type, body) {
    const sequence = this.#sent++;
    const size = Math.ceil(sequence.toString(16).length / 2);
    const prefix = (size << 4) | type;
    const sealed = this.#sealer.seal(sequence, this.#associatedWith(prefix), body);
    return new ByteWriter().u8(prefix).integer(Number(sequence), size).raw(sealed).bytes;
  }

  /**
   * Gives null for a damaged packet.
   * @param {Uint8Array} packet
   */
  open(packet) {
    const prefix = packet[0];
    const size = prefix >> 4;
    if (!(size >= 1 && size <= 8)) return null;
    const sequenceBytes = new Uint8Array(8);
    sequenceBytes.set(packet.subarray(1, 1 + size));
    const sequence = viewOf(sequenceBytes).getBigUint64(0, true);
    const body = this.#opener.open(sequence, this.#associatedWith(prefix), packet.subarray(1 + size));
    return body && { type: prefix & 0xf, sequence, body };
  }

  /** @param {number} prefix */
  #associatedWith(prefix) {
    return this.#associated.fill(prefix, -1);
  }
}
