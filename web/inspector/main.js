import { mountControls } from "./bar/controls.js";
import { mountOutage } from "./bar/outage.js";
import { mountTimeline } from "./bar/timeline.js";
import { mountTotals } from "./bar/totals.js";
import { mountDock } from "./dock/dock.js";
import { mountEntitySearch } from "./entity/search.js";
import { mountEntityPanel } from "./entity/panel.js";
import { mountMap } from "./map/map.js";
import { ServerConnection } from "./server/connection.js";
import { AppState } from "./app_state.js";
import { mountKeys } from "./ui/keys.js";

const connection = new ServerConnection();
mountOutage(connection);
const app = new AppState(connection, await connection.open());
for (const mount of [
  mountTotals,
  mountControls,
  mountMap,
  mountTimeline,
  mountEntitySearch,
  mountEntityPanel,
  mountDock,
]) {
  mount(app);
}
mountKeys();
