import { Replica } from "./replica.js";

/** @import { Host, Welcome } from "../gateway-receiver.js" */
/** @import { Entity } from "./entity.js" */

/** A second replica, which gets all that the first does some seconds later. */
export class DelayedReplica {
  #host;
  #replica;
  /** @type {Map<string, Entity<any>>} */
  #entities = new Map();
  /** @type {string | null} */
  #avatarId = null;
  /** The replica's own time. */
  #now = 0;
  /** @type {{arrived: number, section: Uint8Array, avatarId: string | null, pace: number}[]} */
  #waiting = [];

  /**
   * @param {Welcome} welcome
   * @param {Host} host
   */
  constructor(welcome, host) {
    this.#host = host;
    this.#replica = new Replica(welcome, { ...host, entities: this.#entities, seconds: () => this.#now, emit() {} });
  }

  /**
   * @param {Uint8Array} section One that the first replica has taken
   * @param {string | null} avatarId
   * @param {number} pace
   */
  add(section, avatarId, pace) {
    this.#waiting.push({ arrived: this.#host.seconds(), section: section.slice(), avatarId, pace });
    this.#catchUp();
  }

  world() {
    this.#catchUp();
    const { smoothTick, space } = this.#replica;
    return { smoothTick, space, avatarId: this.#avatarId, entities: this.#entities };
  }

  #catchUp() {
    const then = this.#host.seconds() - this.#host.pastSeconds;
    for (; this.#waiting[0]?.arrived <= then; this.#waiting.shift()) {
      const { arrived, section, avatarId, pace } = this.#waiting[0];
      this.#now = arrived;
      if (pace !== this.#replica.clock.pace) this.#replica.clock.pace = pace;
      this.#replica.apply(section, avatarId);
      this.#avatarId = avatarId;
    }
    this.#now = then;
  }
}
