/** @import { Fault, Faults } from '../server/types.js' */
/** @import { AppState } from '../app_state.js' */
/** @import { Panel } from './dock.js' */
import { get } from "../server/api.js";
import { element, setText } from "../ui/dom.js";
import { compact, whole } from "../ui/format.js";
import { numberColumn, Table } from "../ui/table.js";

const NONE = "–";

/**
 * The recent faults, each with a way to its entity, and the counts of all.
 * @param {AppState} app
 * @returns {Panel}
 */
export function faultsPanel({ at, isFollowing, selected, status }) {
  /** @type {Table<Fault>} */
  const recent = new Table({
    label: "Recent faults",
    empty: "No fault has been seen.",
    key: (fault) => JSON.stringify([fault.entity, fault.system, fault.user, fault.problem, fault.cost_in_words]),
    onChoose: (key) => {
      const [entity] = JSON.parse(key);
      if (entity === null) return;
      at.value = null;
      selected.value = entity;
      isFollowing.value = true;
      recent.highlight(key);
    },
    columns: [
      { title: "Entity", value: ({ entity }) => entity ?? NONE },
      { title: "User", value: ({ user }) => user ?? NONE },
      { title: "System", value: ({ system }) => system || NONE },
      numberColumn("Last tick", "last_tick", whole),
      numberColumn("Times", "count", whole),
      { title: "Cost", value: (fault) => fault.cost_in_words },
      { title: "Problem", value: ({ problem }) => problem },
    ],
  });
  /** @type {Table<Faults['systems'][number]>} */
  const systems = new Table({
    label: "Faults by system",
    key: ({ name }) => name,
    columns: [{ title: "System", value: ({ name }) => name || NONE }, numberColumn("Faults", "count", whole)],
  });
  /** @type {Table<Faults['dropped'][number]>} */
  const dropped = new Table({
    label: "Dropped messages",
    empty: "Every message has had a reader.",
    key: ({ type }) => type,
    columns: [{ title: "Unread message", value: ({ type }) => type }, numberColumn("Dropped", "count", whole)],
  });

  async function refresh() {
    /** @type {Faults} */
    const answer = await get("faults");
    recent.show(answer.recent);
    systems.show(answer.systems);
    systems.root.hidden = answer.systems.length === 0;
    dropped.show(answer.dropped);
  }

  const badge = element("span", { className: "badge" });
  status.watch(({ faults }) => setText(badge, faults > 0 ? compact(faults) : ""));
  selected.watch(() => recent.highlight(null));
  recent.root.classList.add("recent");
  const counts = element("div", { className: "counts" }, systems.root, dropped.root);
  return { name: "Faults", badge, parts: [recent.root, counts], refresh };
}
