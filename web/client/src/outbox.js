import { typedMessage } from "./gateway-receiver.js";
import { findType } from "./schema.js";
import { encode } from "./values.js";

/** @import { Connection } from "./connection.js" */
/** @import { Shape, Type } from "./schema.js" */

/**
 * @typedef {object} Call
 * @property {number} number
 * @property {number} timeoutSeconds
 * @property {(reply: {type: string, value: unknown}) => void} answer
 * @property {(reason: string) => void} fail
 */

/** @typedef {{type: Type, bytes: Uint8Array, call?: Call}} QueuedMessage */

const maxOpenCalls = 4096;
const maxCallSeconds = 60;
/** They must all find room in the link's queue at once. */
const maxWaitingBytes = 512 * 1024;
const queuedOverhead = 32;

/** @type {(left: Shape, right: Shape) => boolean} */
const isAlike = (left, right) => JSON.stringify(left) === JSON.stringify(right);

/** A client's messages and calls, over one connection after another. */
export class Outbox {
  /** @type {Type[]} */
  #types = [];
  /** @type {Connection | undefined} */
  #connection;
  /** @type {QueuedMessage[]} */
  #waiting = [];
  #waitingBytes = 0;
  /** @type {Map<number, Call>} */
  #calls = new Map();
  #lastCall = 0;
  /** @type {string | undefined} Why there will be no more connections. */
  #endedBy;

  /**
   * Sends what has waited. A server that has come back may have other types, and gets only what still suits it.
   * @param {Connection} connection
   * @param {Type[]} types
   */
  connect(connection, types) {
    this.#connection = connection;
    this.#types = types;
    this.#waitingBytes = 0;
    for (const { type: former, bytes, call } of this.#waiting.splice(0)) {
      const type = types.find(({ name }) => name === former.name);
      if (!type || !isAlike(type.shape, former.shape) || bytes.length > type.maxBytes)
        call?.fail("the server has changed that type");
      else if (!call || this.#calls.has(call.number)) this.#transmit({ type, bytes, call });
    }
  }

  /**
   * @param {string} reason
   * @param {boolean} isFinal
   */
  disconnect(reason, isFinal) {
    this.#connection = undefined;
    if (isFinal) this.#endedBy = reason;
    for (const call of this.#calls.values()) call.fail(reason);
  }

  /**
   * @param {string} name
   * @param {unknown} value
   */
  send(name, value) {
    this.#transmit(this.#encode(name, value));
  }

  /**
   * @param {string} name
   * @param {unknown} value
   * @param {number} timeoutSeconds
   * @returns {Promise<any>}
   */
  call(name, value, timeoutSeconds) {
    return new Promise((resolve, reject) => {
      if (!(timeoutSeconds > 0 && timeoutSeconds <= maxCallSeconds)) {
        throw new RangeError(
          `a call's time-out is ${timeoutSeconds} s; it must be above 0 and at most ${maxCallSeconds}`,
        );
      }
      if (this.#calls.size === maxOpenCalls) throw new RangeError(`a client has at most ${maxOpenCalls} calls open`);
      const close = () => {
        clearTimeout(timer);
        this.#calls.delete(call.number);
      };
      /** @type {Call} */
      const call = {
        number: (this.#lastCall = (this.#lastCall % 0xffffffff) + 1),
        timeoutSeconds,
        answer(reply) {
          close();
          resolve(reply);
        },
        fail(reason) {
          close();
          reject(new Error(`the call ${name} got no reply: ${reason}`));
        },
      };
      this.#transmit({ ...this.#encode(name, value), call });
      const timer = setTimeout(() => call.fail(`${timeoutSeconds} s have passed`), 1000 * timeoutSeconds);
      this.#calls.set(call.number, call);
      if (this.#endedBy !== undefined) call.fail(this.#endedBy);
    });
  }

  /**
   * @param {number} call
   * @param {string} type
   * @param {unknown} value
   */
  answer(call, type, value) {
    this.#calls.get(call)?.answer({ type, value });
  }

  /**
   * @param {string} name
   * @param {unknown} value
   */
  #encode(name, value) {
    const type = findType(this.#types, name, "takes");
    return { type, bytes: encode(type, value) };
  }

  /** @param {QueuedMessage} queued */
  #transmit(queued) {
    const { type, bytes, call } = queued;
    const isReliable = type.isReliable || call !== undefined;
    if (this.#connection)
      return this.#connection.send(typedMessage(this.#types.indexOf(type), bytes, call), isReliable);
    if (!isReliable || this.#endedBy !== undefined) return;
    if (this.#waitingBytes + bytes.length + queuedOverhead > maxWaitingBytes) {
      throw new RangeError(
        `cannot send a ${type.name}: at most ${maxWaitingBytes} bytes of messages can wait for a connection`,
      );
    }
    this.#waitingBytes += bytes.length + queuedOverhead;
    this.#waiting.push(queued);
  }
}
