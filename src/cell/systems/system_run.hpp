#pragma once

#include "cell/systems/bound_near.hpp"
#include "cell/systems/inbox_state.hpp"
#include "cell/systems/task.hpp"

#include <map>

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
  /// The same for a call of the engine's own, in place of the system.
  void run(FunctionRef<void(Cell&)> call);

  /// Takes those failures out of the tasks after which the call's work cannot stand.
  std::vector<Failure> take_invalidating_failures();
  /// Forgets what it has deferred in this tick. What it has written stays.
  void discard();
  /// Moves the tasks' failures and outboxes to the cell.
  void report();

  /// What random numbers derive from.
  std::uint64_t stream_key(EntityId source, std::uint32_t ordinal) const {
    return combine(combine(keys_.streams, source.value), ordinal);
  }
  /// What ids derive from. Players see those, and can work out the key.
  std::uint64_t id_key(EntityId source, std::uint32_t ordinal) const {
    return combine(combine(keys_.ids, source.value), ordinal);
  }

  /// Spreads the range from 0 to `count` over tasks.
  void split(std::size_t count, FunctionRef<void(std::size_t first, std::size_t last)> body);

  detail::Ordinals& ordinals_of(const Table& table);
  void forget_tables(std::span<const std::uint32_t> indices);
  /// Guards change stamps against the tasks of this run.
  std::mutex& marking() { return marking_; }

  /// The source that is no entity: the start, the background worker or the cell.
  const detail::Batch& own_row() const { return own_row_; }
  /// For a hook: the store's state when this call began.
  Stamp began() const { return began_; }
  /// For a hook: what it asks of its cell without having named it as a parameter.
  detail::QueryState& query_for(std::vector<detail::QueryTerm> (*terms)());
  const detail::MailView& unfiltered(ChannelIndex channel);

 private:
  struct TableOrdinals {
    detail::Ordinals counts;
    std::uint64_t call = 0;
  };
  struct HookQuery {
    HookQuery(SystemRun& run, QueryPlan query) : plan(std::move(query)), state(run, plan) {}

    QueryPlan plan;
    detail::QueryState state;
    std::uint64_t call = 0;
  };
  struct HookMail {
    detail::MailState state;
    std::uint64_t call = 0;
  };

  void bind();
  void* bind(const SystemPlan::Argument& argument, std::size_t position);
  void check_written(TypeIndex component);
  void check_rows(const Table& table, TypeIndex component, std::uint32_t first, std::uint32_t last);

  CellData* cell_;
  const SystemPlan* system_;
  SystemKeys keys_{};
  /// Whether the source that is no entity has counted its actions since the keys changed.
  bool has_counted_ = false;
  std::vector<std::unique_ptr<detail::QueryState>> queries_;
  /// By view.
  std::map<std::size_t, BoundNear> nears_;
  /// By the position of their parameter.
  std::map<std::size_t, detail::InboxState> inboxes_;
  std::map<std::size_t, detail::MailState> mail_;
  std::vector<detail::Slot> slots_;
  std::vector<void*> arguments_;
  std::vector<std::unique_ptr<TableOrdinals>> ordinals_;
  std::vector<std::unique_ptr<Task>> tasks_;
  std::mutex marking_;
  /// Counts the calls, so that what is bound on demand can tell that it is stale.
  std::uint64_t call_ = 0;

  Cell handle_{*this};
  Stamp began_ = 0;
  std::map<std::vector<detail::QueryTerm> (*)(), HookQuery> hook_queries_;
  std::map<ChannelIndex, HookMail> hook_mail_;

  EntityId own_id_;
  detail::Ordinals own_ordinals_;
  detail::Batch own_row_{.ids = &own_id_, .ordinals = &own_ordinals_, .size = 1, .kind = Sender::Kind::world};
};

}  // namespace shardless
