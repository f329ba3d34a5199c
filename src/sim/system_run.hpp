#pragma once

#include "sim/ordinals.hpp"
#include "sim/query_state.hpp"
#include "sim/task.hpp"

namespace shardless {

/// One system in one cell: its bound parameters, and what it has deferred in this tick.
class SystemRun {
 public:
  SystemRun(CellData& cell, const SystemPlan& system);

  CellData& cell() const { return *cell_; }
  const SystemPlan& system() const { return *system_; }
  std::span<const std::unique_ptr<Task>> tasks() const { return tasks_; }

  /// Calls the system. What it throws, and any bad position that it writes, ends up in a task's failures.
  void run();

  /// What ids and random numbers derive from.
  std::uint64_t key_of(EntityId source, std::uint32_t ordinal) const {
    return combine(combine(tick_key_, source.value), ordinal);
  }

  /// Spreads the range from 0 to `count` over tasks.
  void split(std::size_t count, FunctionRef<void(std::size_t first, std::size_t last)> body);

  detail::Ordinals& ordinals_of(const Table& table);
  /// Guards change stamps against the tasks of this run.
  std::mutex& marking() { return marking_; }

 private:
  void bind();
  template <class Component>
  void check_written(TypeIndex component);

  CellData* cell_;
  const SystemPlan* system_;
  std::uint64_t tick_key_ = 0;
  std::vector<std::unique_ptr<detail::QueryState>> queries_;
  std::vector<detail::NearState> nears_;
  std::vector<void*> arguments_;
  std::vector<std::unique_ptr<detail::Ordinals>> ordinals_;
  std::vector<std::unique_ptr<Task>> tasks_;
  std::mutex marking_;

  /// The one row of a source that is no entity.
  EntityId no_entity_;
  detail::Ordinals own_ordinals_;
  detail::Batch own_row_{.ids = &no_entity_, .ordinals = &own_ordinals_, .size = 1};
};

}  // namespace shardless
