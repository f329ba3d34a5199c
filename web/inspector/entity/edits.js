/** @import { ServerConnection } from '../server/connection.js' */
/** @import { Edit, Edits, Status } from '../server/types.js' */
import { get, post } from "../server/api.js";
import { Signal } from "../ui/signal.js";

const PERIOD_MS = 250;

/** @param {Edit} edit */
function targetOf({ entity, component, field }) {
  return JSON.stringify([entity, component, field]);
}

/** The edits that the world has taken, from whomever, and those that it has lost. */
export class EditLog {
  /** The last of each field. @type {Signal<Map<string, Edit & {isDropped?: boolean}>>} */
  latest = new Signal(new Map());
  #connection;
  #status;
  /** What `latest` is as of. */
  #known = { session: "", count: 0, durableTick: 0 };

  /**
   * @param {ServerConnection} connection
   * @param {Signal<Status>} status
   */
  constructor(connection, status) {
    this.#connection = connection;
    this.#status = status;
    const refresh = connection.poll(
      PERIOD_MS,
      () => this.#fetch(),
      () => {},
    );
    status.watch(({ session, durable_tick: durableTick }) => {
      if (session === this.#known.session) this.#known.durableTick = durableTick;
      else refresh();
    });
  }

  /**
   * @param {string} entity
   * @param {string} json
   */
  async send(entity, json) {
    /** @type {Edit} */
    const edit = await post(`entities/${entity}`, json);
    // The server may go away before it is next asked.
    this.latest.value = new Map(this.latest.value).set(targetOf(edit), edit);
    this.#connection.refresh();
  }

  async #fetch() {
    const { session, edits: count, durable_tick: durableTick } = this.#status.value;
    const known = this.#known;
    if (session === known.session && count === known.count) return;
    /** @type {Edits} */
    const answer = await get("edits");
    if (answer.session !== session) return;
    const isReopened = session !== known.session;
    const savedTick = Math.max(answer.opening_tick, known.durableTick);
    const unsettled = [...this.latest.value.values()]
      .filter(({ isDropped, tick }) => isDropped || tick > savedTick)
      .map((edit) => ({ ...edit, isDropped: isReopened || edit.isDropped }));
    this.latest.value = new Map([...unsettled, ...answer.edits].map((edit) => [targetOf(edit), edit]));
    this.#known = { session, count, durableTick };
  }
}
