#pragma once

#include "cell/environment.hpp"
#include "cell/faults/exclusions.hpp"
#include "cell/faults/failure.hpp"
#include "cell/ghosts.hpp"
#include "cell/messages/answered_requests.hpp"
#include "cell/messages/mailbox.hpp"
#include "cell/messages/outbox.hpp"
#include "cell/messages/topic_subscribers.hpp"
#include "ecs/store.hpp"
#include "space/area_indexes.hpp"

#include <shardless/sim/cell_info.hpp>

namespace shardless {

class HookRunner;
class StoreAdapter;
class SystemRun;
class ViewIndex;

/// What a cell keeps beside one table of its store.
struct TableState {
  TableRole role{};
  /// Start-of-tick copies of the columns that will be needed after systems have written them.
  std::vector<std::pair<TypeIndex, Column>> start_copies{};
  /// Rows whose position may have changed since their order was last looked at.
  std::size_t unsorted_rows = 0;
  std::uint32_t ticks_until_sort = 0;
  /// Built when an area message comes, and kept until a position changes.
  std::optional<AreaIndexes> areas{};
  Stamp areas_built = 0;
  /// For how many whole ticks it has been empty.
  std::uint32_t ticks_unused = 0;
};

/// Where a cell is, which only hooks get to know.
struct CellPlace {
  /// None for the cell of entities without a position.
  std::optional<Box> bounds{};
  int depth = 0;
  int worker = 0;
  /// The cell as a source.
  EntityId id{};
  /// The layout no longer has this cell: it runs this tick, hands over everything and goes.
  bool retiring = false;
};

/// An attached entity whose chain of parents is not known to end in its own cell.
struct UnresolvedLink {
  EntityId child;
  EntityId parent;
  /// Whether the game made it in this tick.
  bool is_new = false;
  /// Whether, without its parent, the child is despawned or has no position, and so is no parent either.
  bool needs_parent = false;

  static void describe(auto& field) {
    field("child", &UnresolvedLink::child);
    field("parent", &UnresolvedLink::parent);
    field("is_new", &UnresolvedLink::is_new);
    field("needs_parent", &UnresolvedLink::needs_parent);
  }
};

/// An entity began or ceased to be one of this cell that the directory keeps track of.
struct AddressChange {
  EntityId entity;
  bool is_here;
};

/// A reply that was given or has come in this tick.
struct ReplyRecord {
  /// Who is to remember it. None for the background worker.
  std::optional<Location> entity;
  AnsweredRequests::Entry entry;
  /// Tells it from the others in the cell.
  std::uint64_t key;
  /// False if a cell or its message gave it, since those last no longer than the tick.
  bool is_remembered = true;
};

/// One cell: its entities and ghosts, and all that running systems on them needs. It knows nothing of
/// other cells. The phases of the tick are in `phases.hpp`.
struct CellData {
  CellData(const Environment& shared, const CellPlace& where);
  CellData(const CellData&) = delete;
  CellData& operator=(const CellData&) = delete;
  ~CellData();

  /// Leaves `rows` empty.
  void insert(Rows& rows);
  /// Call before the tick's index is made. A table goes only after it has been empty for a whole tick, so
  /// whatever follows the store in every tick has seen its rows leave.
  void free_unused_tables();

  const Plan& plan() const { return environment.plan; }
  CellInfo info() const {
    return {place.bounds.value_or(Box{}), place.depth, place.worker, store.size(), ghosts.size()};
  }
  /// Lists a failure of the engine's own work for an entity, which it fills in with its user.
  void report(Location entity, Failure failure);
  /// Null if the table lacks the component. It shows the start of the tick to whatever `Near` can read of it.
  const Column* start_column(const Table& table, TypeIndex component) const;
  const Position* start_positions(const Table& table) const;
  const InSpace* start_spaces(const Table& table) const;
  /// Makes it if the system has not run here before.
  SystemRun& run_of(const SystemPlan& system);

  const Environment& environment;
  CellPlace place;
  Store store;
  /// By the index of the store's table.
  std::vector<TableState> tables;
  Ghosts ghosts;
  /// One for each view of the plan.
  std::vector<ViewIndex> views;
  /// By `SystemPlan::index`. Null until the system first runs here.
  std::vector<std::unique_ptr<SystemRun>> runs;
  TopicSubscribers subscribers;
  /// Null unless the game has another store, or has hooks.
  std::unique_ptr<StoreAdapter> adapter;
  std::unique_ptr<HookRunner> hook_runner;

  /// By channel. The exchange fills in the messages, which last until the commit.
  std::vector<Mailbox> mail;
  std::vector<std::vector<MessageRef>> background_mail;

  /// The store's state at the start of this tick.
  Stamp indexed = 0;
  Stamp committed = 0;

  Exclusions exclusions;

  // What this tick has brought.
  /// In order.
  std::vector<Location> failed_avatars;
  std::vector<Location> woken_avatars;
  std::vector<ReplyRecord> replies_received;
  /// The keys of those and of the tasks' `reply_records`.
  absl::flat_hash_set<std::uint64_t> reply_keys;
  std::mutex reply_mutex;
  /// The messages that this cell has claimed, of those for which it must say so; see `must_report_claim`.
  std::vector<const Envelope*> claimed;
  std::vector<Failure> failures;
  std::vector<EntityId> despawned;
  std::vector<AddressChange> address_changes;
  std::vector<UnresolvedLink> unresolved_links;
  /// With repeats.
  std::vector<EntityId> spawned_into;
  Outbox outbox;
  std::size_t rows_indexed = 0;
  std::size_t deliveries = 0;
  /// By `SystemPlan::index`.
  std::vector<double> system_seconds;
};

inline std::span<const Position> positions_of(const Rows& rows) {
  return rows.column(position_component).as<Position>();
}

}  // namespace shardless
