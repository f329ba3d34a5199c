import { mountControls } from "./bar/controls.js";
import { mountOutage } from "./bar/outage.js";
import { mountTimeline } from "./bar/timeline.js";
import { mountTotals } from "./bar/totals.js";
import { mountDock } from "./dock/dock.js";
import { mountFinder } from "./entity/finder.js";
import { mountWatcher } from "./entity/watcher.js";
import { mountMap } from "./map/map.js";
import { Link } from "./server/link.js";
import { Session } from "./session.js";
import { mountKeys } from "./ui/keys.js";

const link = new Link();
mountOutage(link);
const session = new Session(link, await link.open());
for (const mount of [
  mountTotals,
  mountControls,
  mountMap,
  mountTimeline,
  mountFinder,
  mountWatcher,
  mountDock,
]) {
  mount(session);
}
mountKeys();
