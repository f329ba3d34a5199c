#pragma once

#include "cell/cell_data.hpp"

#include <absl/container/flat_hash_set.h>

#include <map>
#include <mutex>

namespace shardless {

/// Keeps the objects that a game has for one cell, and calls the hooks of the cell's life.
class HookRunner {
 public:
  explicit HookRunner(CellData& cell) : cell_(&cell) {}

  bool initialised() const { return initialised_; }

  bool has_state() const { return !hooks_.empty() || !states_.empty(); }

  /// Returns what `SystemRun::take_invalidating_failures` does, or none if a call for an arrival has failed.
  /// The cell must then be rolled back, and the next `begin_tick` of this tick leaves that call out.
  std::optional<std::vector<Failure>> begin_tick();
  /// Ends the cell's objects as if it went. The next `begin_tick` makes them anew.
  void forget_state();

  /// These leave what goes wrong in the cell's failures.
  void start_world();
  void announce_leaving(std::span<const EntityId> entities, Leaving why);
  /// The entities leave now and arrive in the next tick, so that the hooks read their components again.
  void announce_anew(std::span<const EntityId> entities);
  void deinitialise();

  /// Null if there is none and `make` is null.
  void* state(std::type_index type, std::shared_ptr<void> (*make)());

 private:
  enum class Event : std::uint8_t { ghost_left, entity_arrived, ghost_arrived };
  /// The last is the number of the class of hooks.
  using Call = std::tuple<Event, EntityId, std::size_t>;

  void run(const SystemPlan& stage, FunctionRef<void(Cell&)> call);
  void initialise(Cell& handle);
  /// Returns the entities among them, in order.
  std::vector<EntityId> announce_arrivals(Cell& handle);
  void announce(Cell& handle, Event event, std::span<const EntityId> ids);
  void blame_arrivals(std::span<const Failure> failures, std::span<const EntityId> arrived);
  void subscribe(const Cell& handle);
  std::vector<EntityId> new_entities();

  CellData* cell_;
  bool initialised_ = false;
  std::map<std::type_index, std::shared_ptr<void>> states_;
  std::mutex making_;
  std::vector<std::unique_ptr<CellHooks>> hooks_;

  /// Those that the hooks were told of.
  absl::flat_hash_set<std::uint64_t> entities_;
  Stamp entities_seen_ = 0;
  /// In order.
  std::vector<EntityId> ghosts_;
  std::optional<std::uint64_t> ghosts_seen_;
  std::optional<std::uint64_t> subscribed_in_;

  /// Those of the tick `failed_in_`. Of several calls that share a failure, one has it.
  std::map<Call, std::optional<Failure>> failed_calls_;
  std::uint64_t failed_in_ = 0;
};

}  // namespace shardless
