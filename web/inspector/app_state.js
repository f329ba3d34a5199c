/** @import { ServerConnection, InitialState } from './server/connection.js' */
/** @import { ClientDetail, Entity } from './server/types.js' */
import { EditLog } from "./entity/edits.js";
import { abandonPast } from "./server/api.js";
import { Signal } from "./ui/signal.js";

/** While the user drags along the timeline, a tick that was passed still shows if it comes this soon. */
const SCRUB_GRACE_MS = 300;

/** What the parts of the page share: one game, and what the user has chosen in it. */
export class AppState {
  /** The tick of the saved world that shows, or null for the live one. @type {Signal<number | null>} */
  at = new Signal(/** @type {number | null} */ (null));
  /** The selected entity's id. */
  selected = new Signal(/** @type {string | null} */ (null));
  /** Its last known state. */
  entity = new Signal(/** @type {Entity | null} */ (null));
  isFollowing = new Signal(false);
  /** The id of the space that the map shows. Empty is the open world. */
  space = new Signal("");
  /** The map shows only entities with this component, unless it is empty. */
  filter = new Signal("");
  /** The chosen client's user id, on whichever gateway. */
  client = new Signal(/** @type {string | null} */ (null));
  clientDetail = new Signal(/** @type {ClientDetail | null} */ (null));

  /**
   * @param {ServerConnection} connection
   * @param {InitialState} initial
   */
  constructor(connection, { game, status }) {
    this.connection = connection;
    this.game = game;
    this.status = status;
    this.edits = new EditLog(connection, status);
    this.at.watch((tick) => abandonPast(tick === null ? 0 : SCRUB_GRACE_MS));
  }
}
