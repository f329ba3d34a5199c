#include "world/exchange/handover.hpp"

#include "cell/hook_runner.hpp"
#include "world/exchange/destinations.hpp"

namespace shardless {
namespace {

/// The rows that leave one table.
class Departures {
 public:
  explicit Departures(const Layout& layout) : destinations_(layout) {}

  void add(std::uint32_t row, const auto& place_or_worker) {
    rows_.push_back(row);
    numbers_.push_back(destinations_.of(place_or_worker));
  }

  void reserve(std::size_t rows) {
    rows_.reserve(rows);
    numbers_.reserve(rows);
  }

  void list(const Table& table, std::vector<EntityId>& ids) const {
    for (const std::uint32_t row : rows_) ids.push_back(table.rows().ids()[row]);
  }

  void hand_over(OwnedCell& cell, Table& table) const {
    if (rows_.empty()) return;
    const auto addresses = destinations_.addresses();
    std::vector<std::uint32_t> counts(addresses.size());
    for (const std::uint32_t place : numbers_) ++counts[place];
    const std::size_t first = cell.departures.size();
    for (std::size_t place = 0; place < addresses.size(); ++place) {
      const CellAddress& address = addresses[place];
      if (address.cell) cell.handed_over.emplace_back(*address.cell, counts[place]);
      if (counts[place] == table.size())
        return cell.departures.push_back({address, cell.data.store.take_rows(table)});
      cell.departures.push_back({address, Rows{cell.data.plan().components, table.components()}});
    }
    std::vector<Rows*> to;
    for (Handover& handover : std::span{cell.departures}.subspan(first)) to.push_back(&handover.rows);
    Store::contents(table).distribute(rows_, numbers_, counts, to);
    cell.data.store.erase(table, rows_);
  }

 private:
  Destinations destinations_;
  std::vector<std::uint32_t> rows_;
  /// For each of the rows, the number of its destination.
  std::vector<std::uint32_t> numbers_;
};

void find_placed_leavers(const OwnedCell& cell, const Layout& layout, const Table& table, Stamp since,
                         Departures& leavers) {
  const bool stays = cell.address.cell && !cell.data.place.retiring;
  const Box own = stays ? layout.partition().territory(cell.key()) : empty_box;
  const int axes = layout.partition().axes();
  if (!stays) leavers.reserve(table.size());
  const Column* const anchors = table.rows().find(anchor_component);
  const auto find_in_space = [&](EntityId space, SlotRange rows) {
    const SpaceGroup group = group_of(space);
    const Box& territory = cell.key().holds(group) ? own : empty_box;
    if (anchors != nullptr) {
      for (std::uint32_t row = rows.first; row < rows.last; ++row) {
        const Position& root = anchors->as<Anchor>()[row].root;
        if (!inside(territory, root, axes)) leavers.add(row, Place{root, group});
      }
      return;
    }
    const auto positions = positions_of(table.rows()).subspan(rows.first, rows.last - rows.first);
    each_outside(territory, positions, axes,
                 [&](std::uint32_t row) { leavers.add(rows.first + row, Place{positions[row], group}); });
  };
  table.each_changed_chunk({anchors != nullptr ? anchor_component : position_component, in_space_component},
                           since, [&](Chunk chunk) {
                             each_space_run(spaces_of(table.rows()), {chunk.first, chunk.last},
                                            find_in_space);
                           });
}

void find_placeless_leavers(const OwnedCell& cell, const Layout& layout, const Table& table, Stamp since,
                            Departures& leavers) {
  table.each_changed_chunk({}, since, [&](Chunk chunk) {
    for (std::uint32_t row = chunk.first; row < chunk.last; ++row) {
      const WorkerIndex worker = layout.owner(table.rows().ids()[row]);
      if (cell.address != CellAddress{worker}) leavers.add(row, worker);
    }
  });
}

}  // namespace

void collect_departures(OwnedCell& cell, const Layout& layout) {
  cell.space_watch.note_changes(cell.data);
  Store& store = cell.data.store;
  const Stamp since = cell.data.place.retiring ? 0 : cell.departed;
  std::vector<Departures> by_table(store.index_limit(), Departures{layout});
  for (const auto& table : store.tables()) {
    const auto find = table->components().has_any({position_component, anchor_component})
                          ? find_placed_leavers
                          : find_placeless_leavers;
    find(cell, layout, *table, since, by_table[table->index()]);
  }
  HookRunner* hook_runner = cell.data.hook_runner.get();
  if (hook_runner != nullptr) {
    std::vector<EntityId> ids;
    for (const auto& table : store.tables()) by_table[table->index()].list(*table, ids);
    hook_runner->announce_leaving(ids, Leaving::handed_over);
  }
  for (const auto& table : store.tables()) by_table[table->index()].hand_over(cell, *table);
  cell.departed = store.checkpoint();
  if (hook_runner != nullptr && cell.data.place.retiring) hook_runner->deinitialise();
}

void absorb_arrivals(OwnedCell& cell) {
  for (Rows& rows : cell.arrivals) cell.data.insert(rows);
  cell.arrivals.clear();
  cell.space_watch.skip_changes(cell.data);
}

}  // namespace shardless
