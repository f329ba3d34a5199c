import { ByteReader } from "../bytes.js";
import { Listeners } from "../listeners.js";
import { requireWithin } from "../numbers.js";
import { findType } from "../schema.js";
import { frameSeconds } from "../time.js";
import { decode, encode, isSame } from "../values.js";
import { EffectLog } from "./effect-log.js";
import { InputClock, inputWindow } from "./input-clock.js";
import { Smoothing } from "./smoothing.js";
import { correctionOf, narrowed } from "./state.js";
import { Timeline } from "./timeline.js";
import { trace } from "./trace.js";

/** @import { Entity } from "../replica/entity.js" */
/** @import { Client } from "../game-client.js" */
/** @import { Correction, Effect, PredictionOptions, Shot, State } from "./types.js" */

/**
 * All that starts anew when the client has lost track of the server's time.
 * @template Input
 * @typedef {object} Run
 * @property {Timeline<Input>} timeline
 * @property {InputClock} clock
 * @property {Entity | undefined} avatar The one that it predicts
 * @property {string | null} [space] That of the avatar, as of `compared`
 * @property {number} compared The latest tick that the server has confirmed or corrected
 */

const firstBufferTicks = 2;
/** An avatar that is not heard of for this much longer than a round trip is at rest. */
const spareTicks = 6;
/** A body that has only just become the avatar still wants the inputs of the last ticks. */
const takeoverTicks = 8;

/**
 * Sends a client's inputs in time for their ticks, and runs its avatar ahead of the server.
 * @template Input
 */
export class Prediction {
  #client;
  #sample;
  #step;
  #predicts;
  #maxPingForHitsMs;
  #smoothing;
  #server;
  /** @type {Run<Input> | undefined} */
  #run;
  #updated = 0;
  #counts = { ticks: 0, corrections: 0, ticksReplayed: 0 };
  #effectListeners = new Listeners();
  #correctionListeners = new Listeners();
  /** @type {Set<string>} The types of effect that it takes from the server */
  #sentEffects = new Set();
  /** @type {(() => void)[]} They wait for the end of the update, so that listeners find the present state. */
  #dueCalls = [];

  /**
   * @param {Client<any>} client
   * @param {PredictionOptions<Input>} options
   */
  constructor(client, options) {
    const { predicts, sample, step, ...tuning } = options;
    const { smoothingSeconds = 0.1, maxSmoothedDistance = 4, maxPingForHitsMs = 220, ...others } = tuning;
    const [unknownKey] = Object.keys(others);
    if (unknownKey !== undefined) throw new TypeError(`a Prediction has no option ${unknownKey}`);
    if (!Array.isArray(predicts) || typeof sample !== "function" || typeof step !== "function")
      throw new TypeError("a Prediction needs the array predicts, and the functions sample and step");
    for (const [name, value] of Object.entries({ smoothingSeconds, maxSmoothedDistance, maxPingForHitsMs }))
      requireWithin(name, value, Infinity);
    this.#client = client;
    this.#predicts = predicts;
    this.#sample = sample;
    this.#step = step;
    this.#maxPingForHitsMs = maxPingForHitsMs;
    this.#smoothing = new Smoothing({ smoothingSeconds, maxSmoothedDistance });
    this.#server = this.#readServerTypes();
    client.on("reconnect", () => {
      this.#run = undefined;
      this.#server = this.#readServerTypes();
    });
  }

  /** The latest that it has predicted. 0 until the user has an avatar with `Controls`. */
  get tick() {
    return this.#run?.timeline.tick ?? 0;
  }

  /** The moment that `position` shows. */
  get smoothTick() {
    return this.#run ? this.tick - 1 + this.#run.clock.phase : 0;
  }

  /** The predicted components as of `tick`, if there is an avatar. Do not change them. */
  get state() {
    return this.#run?.timeline.latest;
  }

  /** Where to draw the avatar. It glides between ticks, and from a wrong place to the right one. */
  get position() {
    const run = this.#run;
    const isPredicted = run && run.avatar === this.#client.avatar;
    const predicted = isPredicted ? this.#smoothing.place(run.timeline, run.clock.phase) : undefined;
    return predicted ?? this.#client.avatar?.smooth("Position");
  }

  get predictsHits() {
    return this.#client.statistics.roundTripMs <= this.#maxPingForHitsMs;
  }

  get statistics() {
    return { ...this.#counts, tickHz: this.#run?.clock.tickHz ?? 0 };
  }

  /** Call it at least once a frame. It makes the ticks that are due, which may be none or several. */
  update() {
    if (this.#client.state === "connected") this.#predict();
    this.#server.effects.forgetOld(this.#client.tick);
    for (const call of this.#dueCalls.splice(0)) call();
  }

  /**
   * What the shot would hit first, among the entities as they are drawn.
   * @param {Shot} shot
   * @param {string | null} [shooter] By default the avatar
   */
  trace(shot, shooter = this.#client.avatarId) {
    return trace(this.#client, shooter, shot, this.tick + 1);
  }

  /**
   * For what `show` sends, and for the `Hit` of the avatar's shots. Each comes once: when it is predicted, or else
   * when it arrives. Returns a function that removes the listener.
   * @param {string} type
   * @param {(effect: Effect) => void} listener
   * @param {{isLocal?: boolean}} [options] A local effect is one that only the step function shows.
   */
  onEffect(type, listener, { isLocal = false } = {}) {
    if (!isLocal && !this.#sentEffects.has(type)) {
      this.#client.onMessage(`Effect<${type}>`, ({ entity, tick, value }) => {
        const effect = { entity, tick: Number(tick), value, isPredicted: false };
        if (this.#server.effects.noteSent({ type, entity, tick: effect.tick })) this.#effectListeners.emit(type, effect);
      });
      this.#sentEffects.add(type);
    }
    return this.#effectListeners.add(type, listener);
  }

  /**
   * Returns a function that removes the listener.
   * @param {(correction: Correction) => void} listener
   */
  onCorrection(listener) {
    return this.#correctionListeners.add("correction", listener);
  }

  /** What holds for one connection. */
  #readServerTypes() {
    const { schema, tickHz } = this.#client;
    const packet = findType(schema.fromClients, "TimedInputs", "takes");
    const [, inputs] = packet.shape.inner;
    const [shape] = inputs.inner[0].inner;
    const shapes = this.#predicts.map((name) => {
      const { shape: whole } = findType(schema.components, name, "replicates");
      // The count of teleports is only on the wire.
      return name === "Position" ? { ...whole, inner: whole.inner.slice(0, 3) } : whole;
    });
    return {
      /** @type {(input: unknown) => Input} Makes of it what the server gets. */
      asSent: (input) =>
        /** @type {Input} */ (decode(shape, new ByteReader(encode({ ...packet, name: "input", shape }, input)))),
      /** @type {(state: State) => State} */
      narrowed: (state) => this.#stateOf((name, index) => narrowed(shapes[index], state[name])),
      /** @type {(actual: State, own: State | undefined) => string | undefined} */
      correction: (actual, own) =>
        this.#predicts.map((name, index) => correctionOf(shapes[index], actual[name], own?.[name], name)).find(Boolean),
      effects: new EffectLog(tickHz),
    };
  }

  /** @param {(name: string, index: number) => unknown} valueOf */
  #stateOf(valueOf) {
    return Object.fromEntries(this.#predicts.map((name, index) => [name, valueOf(name, index)]));
  }

  #roundTripTicks() {
    const { statistics, tickHz, pace } = this.#client;
    return Math.floor(((statistics.roundTripMs + statistics.jitterMs) / 1000) * tickHz * pace);
  }

  #predict() {
    const client = this.#client;
    const timing = client.avatar?.get("InputTiming");
    const now = frameSeconds();
    this.#run?.clock.advance(now, client.tickHz * client.pace, timing);
    if (this.#run?.clock.isFarBehind) this.#run = undefined;
    if (!this.#run && !timing) return;
    const run = (this.#run ??= this.#start(now));
    this.#smoothing.fade(now - this.#updated);
    this.#updated = now;

    // After a long frame the server's state can be ahead, and must wait.
    const first = run.timeline.tick;
    const isAhead = first >= client.tick;
    if (isAhead) this.#reconcile(run);
    while (run.clock.isDue(client.tick)) this.#makeTick(run);
    run.clock.dropOverdue();
    const settled = timing ? Number(timing.settled) : client.tick - takeoverTicks;
    if (run.timeline.tick !== first) client.send("TimedInputs", run.clock.packetAfter(settled));
    if (run.timeline.tick < client.tick) this.#run = this.#start(now);
    if (!isAhead) this.#reconcile(this.#run);
  }

  /**
   * @param {number} now
   * @returns {Run<Input>}
   */
  #start(now) {
    const heard = this.#client.tick;
    const tick = heard + Math.min(this.#roundTripTicks() + firstBufferTicks, inputWindow - 1);
    /** @type {Timeline<Input>} */
    const timeline = new Timeline(heard, (...turn) => this.#runStep(...turn));
    // It is too late for these, so the server will guess them.
    const input = this.#server.asSent({});
    while (timeline.tick < tick) timeline.advance(input);
    const idle = { input, lag: Math.max(tick - this.#client.smoothTick, 0) };
    return { timeline, clock: this.#run?.clock.restarted(tick, now, idle) ?? new InputClock(tick, now), avatar: undefined, compared: 0 };
  }

  /** @param {Run<Input>} run */
  #makeTick({ timeline, clock }) {
    const input = this.#server.asSent(this.#sample());
    timeline.advance(input);
    clock.add({ input, lag: Math.max(timeline.tick - this.#client.smoothTick, 0) });
    ++this.#counts.ticks;
  }

  /** @param {Run<Input>} run */
  #reconcile(run) {
    const client = this.#client;
    const { timeline, clock } = run;
    const avatar = client.avatar?.has("Predicted") && client.avatar.has("InputTiming") ? client.avatar : undefined;
    const atRest = client.tick - Math.min(this.#roundTripTicks() + spareTicks, inputWindow);
    const tick = Math.max(avatar?.tick ?? 0, atRest);
    const isSameAvatar = avatar === run.avatar;
    if (isSameAvatar && tick <= run.compared) return;
    const isInSameSpace = isSameAvatar && avatar?.space === run.space;
    Object.assign(run, { avatar, space: avatar?.space, compared: tick });

    const actual = avatar && this.#stateOf((name) => avatar.get(name));
    const own = timeline.stateAt(tick);
    const difference = isSameAvatar && actual ? this.#server.correction(actual, own) : undefined;
    // One that is too small to be a correction would still add up.
    if (!isInSameSpace || !isSame(actual, own)) {
      const before = isInSameSpace ? this.#smoothing.place(timeline, clock.phase) : undefined;
      this.#server.effects.rollBack(tick, "Hit");
      this.#counts.ticksReplayed += timeline.replay(tick, actual);
      this.#smoothing.hold(before, timeline, clock.phase);
    }
    timeline.forgetBefore(atRest - 1);
    if (!difference) return;
    ++this.#counts.corrections;
    this.#dueCalls.push(() => this.#correctionListeners.emit("correction", { tick, difference }));
  }

  /**
   * @param {State} before
   * @param {number} tick
   * @param {Input} input
   * @param {boolean} isReplay
   */
  #runStep(before, tick, input, isReplay) {
    const avatar = /** @type {Entity} */ (this.#run?.avatar);
    const entity = avatar.id;
    /** @type {(type: string, value: unknown) => void} */
    const show = (type, value) => {
      if (this.#server.effects.notePredicted({ type, entity, tick }))
        this.#dueCalls.push(() => this.#effectListeners.emit(type, { entity, tick, value, isPredicted: true }));
    };
    const shoot = (/** @type {Shot} */ shot) => {
      const hit = !isReplay && this.predictsHits && this.trace(shot, entity);
      if (hit) show("Hit", hit);
    };
    const state = structuredClone(before);
    this.#step(state, { tick, input, avatar, show, shoot });
    return this.#server.narrowed(state);
  }
}
