import { checkedConditions } from "./conditions.js";
import { Connection } from "./connection.js";
import { Reconnector } from "./reconnector.js";
import { GatewayReceiver, watchCellsMessage } from "./gateway-receiver.js";
import { Listeners } from "./listeners.js";
import { Outbox } from "./outbox.js";
import { findType } from "./schema.js";
import { frameSeconds } from "./time.js";

/** @import { CloseStatus } from "./connection.js" */
/** @import { Session } from "./gateway-receiver.js" */
/** @import { Entity } from "./replica/entity.js" */
/** @import { Netcode } from "./netcode.js" */
/** @import { CellsReport, ClientOptions, Events, GameTypes, NetworkConditions, PastWorld, Reply, Statistics } from "./types.js" */

const eventNames = ["enter", "change", "leave", "avatar", "space", "disconnect", "reconnect", "reset", "bytes"];
const leavingReason = "the client has left";

/**
 * A player's end of a game, over one connection after another. `connect` makes one.
 * @template {GameTypes} [Game=GameTypes]
 */
export class Client {
  /** @type {"connecting" | "connected" | "ended"} */
  #state = "connecting";
  #problem = "";
  #isLeaving = false;
  #connections = 0;
  /** @type {string | null} */
  #avatarId = null;
  /** @type {Map<string, Entity<any>>} */
  #entities = new Map();
  #events = new Listeners();
  #messages = new Listeners();
  #outbox = new Outbox();
  #reconnector;
  #delays;
  #conditions;
  #onFirstWelcome;
  /** @type {Connection | undefined} The present one, or the attempt that is under way. */
  #connection;
  /** The last that got a welcome. There is one before anybody has the client. */
  #session = /** @type {Session & {connection: Connection}} */ (/** @type {unknown} */ (undefined));
  /** @type {(reason: string) => void} */
  #onEnded = () => {};

  /**
   * @param {Required<Omit<ClientOptions, "signal">>} options
   * @param {() => void} onFirstWelcome
   */
  constructor({ extraDelaySeconds, pastSeconds, conditions, ...connecting }, onFirstWelcome) {
    /**
     * Gives the reason, once the client has ended for good.
     * @type {Promise<string>}
     * @readonly
     */
    this.ended = new Promise((resolve) => (this.#onEnded = resolve));
    this.#delays = { extraDelaySeconds, pastSeconds };
    this.#conditions = checkedConditions(conditions);
    this.#onFirstWelcome = onFirstWelcome;
    this.#events.add("avatar", (id) => (this.#avatarId = id));
    this.#reconnector = new Reconnector({
      ...connecting,
      onSocket: (socket, netcode) => this.#open(socket, netcode),
      onGiveUp: (reason) => this.#end(reason),
    });
    this.#reconnector.begin();
  }

  get state() {
    return this.#state;
  }

  /** Why the last connection or attempt has ended. It may be the server's own text. */
  get problem() {
    return this.#problem;
  }

  /** In decimal. */
  get user() {
    return this.#session.welcome.user;
  }

  /** The latest that it has heard of. */
  get tick() {
    return this.#session.replica.tick;
  }

  /** The moment that `smooth` shows of all entities that come in every tick. */
  get smoothTick() {
    return this.#session.replica.smoothTick;
  }

  get tickHz() {
    return this.#session.welcome.tickHz;
  }

  /** The share of `tickHz` at which the server runs: 1 unless it is overloaded, and 0 while it stands still. */
  get pace() {
    return this.#session.replica.clock.pace;
  }

  /** The game's types, as the server has described them. */
  get schema() {
    return this.#session.welcome.schema;
  }

  /**
   * What is simulated in each direction. A new value acts at once, and on later connections.
   * @returns {Required<NetworkConditions>}
   */
  get conditions() {
    return this.#conditions;
  }

  /** @param {NetworkConditions} conditions */
  set conditions(conditions) {
    this.#conditions = checkedConditions(conditions);
  }

  /**
   * Those in view, by id.
   * @returns {ReadonlyMap<string, Entity<Game>>}
   */
  get entities() {
    return this.#entities;
  }

  get avatarId() {
    return this.#avatarId;
  }

  /** The user's entity, if there is one and it has come. */
  get avatar() {
    return this.#avatarId === null ? undefined : this.entities.get(this.#avatarId);
  }

  /** The id of the space in view, which is the avatar's. Null is the open world. */
  get space() {
    return this.#session.replica.space;
  }

  /** @returns {Statistics} */
  get statistics() {
    const { connection, replica } = this.#session;
    return { ...connection.statistics, updates: replica.updates, connections: this.#connections };
  }

  /**
   * A second world that runs `pastSeconds` behind this one, as for a kill-cam. Ask for it in each frame.
   * @returns {PastWorld<Game>}
   */
  past() {
    const { delayedReplica } = this.#session;
    if (!delayedReplica) throw new TypeError("the client keeps no past; give connect the option pastSeconds");
    return delayedReplica.world();
  }

  /**
   * Returns a function that removes the listener.
   * @template {keyof Events<Game>} Name
   * @param {Name} name
   * @param {Events<Game>[Name]} listener
   */
  on(name, listener) {
    if (!eventNames.includes(name)) {
      throw new TypeError(`there is no event ${name}, only ${eventNames.join(", ")}; messages come by onMessage`);
    }
    return this.#events.add(name, listener);
  }

  /**
   * Returns a function that removes the listener.
   * @template {keyof Game["toClients"] & string} Type
   * @param {Type} type
   * @param {(message: Game["toClients"][Type]) => void} listener
   */
  onMessage(type, listener) {
    findType(this.schema.toClients, type, "sends");
    return this.#messages.add(type, listener);
  }

  /**
   * Has the server report its cells twice a second, and returns a function that stops that. It needs
   * `GatewayOptions::shows_cells`.
   * @param {(report: CellsReport) => void} listener
   */
  watchCells(listener) {
    const remove = this.#events.add("cells", listener);
    this.#tellAboutCells();
    return () => {
      remove();
      this.#tellAboutCells();
    };
  }

  /**
   * A reliable message waits for a connection, and is lost only with one. Throws for one that the gateway would refuse.
   * @template {keyof Game["fromClients"] & string} Type
   * @param {Type} type
   * @param {Game["fromClients"][Type]} [message]
   */
  send(type, message) {
    this.#outbox.send(type, message);
  }

  /**
   * Sends a request, and gives the first reply. It fails after the time-out, or at the end of the connection.
   * @template {keyof Game["fromClients"] & string} Type
   * @param {Type} type
   * @param {Game["fromClients"][Type]} [request]
   * @param {{timeoutSeconds?: number}} [options]
   * @returns {Promise<Reply<Game>>}
   */
  call(type, request, { timeoutSeconds = 5 } = {}) {
    return this.#outbox.call(type, request, timeoutSeconds);
  }

  /** Gives the present connection up without telling the server, and makes another. */
  reconnect() {
    if (this.#state === "connected") this.#connection?.drop("the client has asked for another connection");
  }

  /** Leaves once its reliable messages have arrived, or after 2 s. */
  async close() {
    this.#isLeaving = true;
    if (this.#state === "connected") this.#connection?.leave(leavingReason);
    else this.#end(leavingReason);
    await this.ended;
  }

  /**
   * @param {WebSocket} socket
   * @param {Netcode} netcode
   */
  #open(socket, netcode) {
    const receiver = new GatewayReceiver({
      entities: this.#entities,
      seconds: frameSeconds,
      ...this.#delays,
      emit: (event, ...values) => this.#events.emit(event, ...values),
      send: (message, isReliable) => connection.send(message, isReliable),
      onWelcome: (session) => this.#onWelcome(connection, session),
      onMessage: (type, value) => this.#messages.emit(type, value),
      onReply: (call, type, value) => this.#outbox.answer(call, type, value),
    });
    /** @type {Connection} */
    const connection = new Connection(socket, netcode, receiver, {
      conditions: () => this.#conditions,
      onEnd: (status) => this.#onLoss(status, receiver.isDismissed),
    });
    this.#connection = connection;
  }

  /**
   * @param {Connection} connection
   * @param {Session} session
   */
  #onWelcome(connection, session) {
    if (this.#connections > 0) this.#session.replica.clear();
    // A listener may have closed the client.
    if (this.#state === "ended") return;
    this.#reconnector.stop();
    this.#session = { connection, ...session };
    this.#avatarId = null;
    this.#state = "connected";
    this.#outbox.connect(connection, this.schema.fromClients);
    if (this.#events.has("cells")) this.#tellAboutCells();
    if (++this.#connections === 1) this.#onFirstWelcome();
    else this.#events.emit("reconnect");
  }

  /**
   * @param {CloseStatus} status
   * @param {boolean} isDismissed
   */
  #onLoss({ reason, isRefusal }, isDismissed) {
    this.#connection = undefined;
    if (isRefusal || isDismissed || this.#isLeaving || this.#state === "ended") return this.#end(reason);
    this.#problem = reason;
    if (this.#state === "connecting") return this.#reconnector.retry(reason);
    this.#state = "connecting";
    this.#outbox.disconnect(reason, false);
    this.#reconnector.begin();
    this.#events.emit("disconnect", reason);
  }

  /** @param {string} reason */
  #end(reason) {
    if (this.#state === "ended") return;
    this.#state = "ended";
    this.#problem = reason;
    this.#reconnector.stop();
    this.#connection?.drop(reason);
    this.#outbox.disconnect(reason, true);
    this.#onEnded(reason);
    this.#events.emit("disconnect", reason);
  }

  #tellAboutCells() {
    if (this.#state === "connected") this.#connection?.send(watchCellsMessage(this.#events.has("cells")), true);
  }
}
