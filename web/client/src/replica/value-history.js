import { clamp } from "../numbers.js";

/** The delay bounds them, but for a server that states an absurd pace. */
const maxRows = 2 ** 20;

/** The recent values of one part of one entity. They lie in one array, so that an update allocates nothing. */
export class ValueHistory {
  /** @type {any[]} A ring of rows, each a tick and then its leaves. The offsets below are those of first leaves. */
  values = [];
  /** Of the latest row. */
  tick = 0;
  latest = 0;
  /** The rows on either side of the moment that `seek` was last given. */
  from = 0;
  to = 0;
  #stride = 0;
  #first = 1;
  #count = 0;

  /** @param {number} leaves */
  constructor(leaves) {
    this.#stride = leaves + 1;
  }

  /**
   * The new row starts as the former. After a gap of more than two intervals, the entity is taken to have been at rest
   * for most of it.
   * @param {number} tick
   * @param {number} interval
   * @param {number} restedUntil It has been at rest until then in any case.
   */
  add(tick, interval, restedUntil) {
    const rest = tick - this.tick > 2 * interval + 1 ? Math.max(restedUntil, tick - interval) : restedUntil;
    if (this.#count > 0 && rest > this.tick && rest < tick) this.#append(rest);
    this.#append(tick);
  }

  /** @param {number} tick */
  forgetBefore(tick) {
    for (; this.#count > maxRows || (this.#count > 1 && this.#tickOf(1) <= tick); --this.#count)
      this.#first = this.#offsetOf(1);
  }

  /**
   * Sets `from` and `to`, and returns how far the moment is from the one to the other.
   * @param {number} tick
   */
  seek(tick) {
    let later = tick >= this.tick ? this.#count : 0;
    for (let last = this.#count; later < last; ) {
      const middle = (later + last) >>> 1;
      if (this.#tickOf(middle) <= tick) later = middle + 1;
      else last = middle;
    }
    this.from = this.#offsetOf(Math.max(later - 1, 0));
    this.to = this.#offsetOf(Math.min(later, this.#count - 1));
    const fromTick = this.values[this.from - 1];
    return this.from === this.to ? 0 : (tick - fromTick) / (this.values[this.to - 1] - fromTick);
  }

  /** @param {number} index From the oldest */
  #offsetOf(index) {
    const offset = this.#first + index * this.#stride;
    return offset > this.values.length ? offset - this.values.length : offset;
  }

  /** @param {number} index */
  #tickOf(index) {
    return this.values[this.#offsetOf(index) - 1];
  }

  /** @param {number} tick */
  #append(tick) {
    if (this.#count * this.#stride === this.values.length) this.#grow();
    const { values, latest } = this;
    const added = this.#offsetOf(this.#count);
    const leaves = this.#count++ > 0 ? this.#stride - 1 : 0;
    for (let place = 0; place < leaves; ++place) values[added + place] = values[latest + place];
    values[added - 1] = this.tick = tick;
    this.latest = added;
  }

  #grow() {
    const { values } = this;
    this.values = new Array(Math.max(2 * values.length, this.#stride)).fill(0);
    for (let at = 0; at < values.length; ++at) this.values[at] = values[(this.#first - 1 + at) % values.length];
    this.#first = 1;
    this.latest = values.length - this.#stride + 1;
  }
}

/** A part of how many ticks in the past an entity is drawn. It changes gently, so the entity never jumps or goes back. */
export class InterpolationDelay {
  #from = 0;
  #target = 0;
  #since = 0;
  #maxChange;

  /** @param {number} maxChange In ticks for each tick */
  constructor(maxChange) {
    this.#maxChange = maxChange;
  }

  /** @param {number} now In ticks */
  at(now) {
    const most = this.#maxChange * Math.max(now - this.#since, 0);
    return this.#from + clamp(this.#target - this.#from, -most, most);
  }

  /**
   * @param {number} target
   * @param {number} now
   * @param {number} unseen It grows at once as far as this, since nothing that is drawn changes between the two.
   */
  setTarget(target, now, unseen = 0) {
    this.#from = this.#target === 0 ? target : Math.max(this.at(now), Math.min(unseen, target));
    this.#target = target;
    this.#since = now;
  }
}
