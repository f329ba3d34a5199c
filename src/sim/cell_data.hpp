#pragma once

#include "ecs/store.hpp"
#include "sim/environment.hpp"
#include "sim/failure.hpp"
#include "sim/ghosts.hpp"

namespace shardless {

class SystemRun;
class ViewIndex;

/// What a cell keeps beside one table of its store.
struct TableState {
  TableRole role;
  /// Start-of-tick copies of the columns that will be needed after systems have written them.
  std::vector<std::pair<TypeIndex, Column>> start_copies{};
  /// Rows whose position may have changed since their order was last looked at.
  std::size_t unsorted_rows = 0;
  /// Ticks to wait between such looks, which grows while they find little to do.
  std::uint32_t sort_interval = 1;
  std::uint32_t ticks_unsorted = 0;
};

/// One cell: its entities and ghosts, and all that running systems on them needs. It knows nothing of
/// other cells. The phases of the tick are in `phases.hpp`.
struct CellData {
  explicit CellData(const Environment& shared);
  CellData(const CellData&) = delete;
  CellData& operator=(const CellData&) = delete;
  ~CellData();

  /// Leaves `rows` empty.
  void insert(Rows& rows);

  const Plan& plan() const { return environment.plan; }
  const Position* start_positions(const Table& table) const;

  const Environment& environment;
  Store store;
  /// One for each table of the store.
  std::vector<TableState> tables;
  Ghosts ghosts;
  /// One for each view of the plan.
  std::vector<ViewIndex> views;
  /// One for each system of the plan, made when it first runs here.
  std::vector<std::unique_ptr<SystemRun>> runs;

  /// The store's state at the start of this tick.
  Stamp indexed = 0;
  Stamp committed = 0;

  // What this tick has brought.
  std::vector<Failure> failures;
  std::vector<EntityId> despawned;
  std::size_t rows_indexed = 0;
};

inline std::span<const Position> positions_of(const Rows& rows) {
  return rows.column(position_component).as<Position>();
}

}  // namespace shardless
