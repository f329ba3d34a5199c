#pragma once

#include "sim/cell_data.hpp"

#include <utility>

namespace shardless {

/// A deferred change to one entity's set of components.
struct Change {
  enum class Kind : std::uint8_t { add, remove, despawn };

  Location entity;
  /// Sorts the changes of one entity.
  std::uint64_t order;
  Kind kind;
  TypeIndex component = 0;
  /// Where the value of an `add` waits.
  Column* values = nullptr;
  std::uint32_t value = 0;
};

/// All that one thread writes, besides components, while it runs a system. Nothing in here is shared.
struct Task {
  explicit Task(SystemRun& owner);

  /// The task that this thread is running. Throws `UsageError` if there is none.
  static Task& current() {
    if (running == nullptr) [[unlikely]]
      refuse_outside_system();
    return *running;
  }

  /// Makes a task the current one until the end of a scope.
  class Scope {
   public:
    explicit Scope(Task& task) : outer_(std::exchange(running, &task)) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { running = outer_; }

   private:
    Task* outer_;
  };

  SystemRun& run;
  RowGroups spawns;
  std::vector<Change> changes;
  std::map<TypeIndex, Column> added_values;
  Outbox outbox;
  /// Each one's target is the table and row of its entity.
  Mailbag events;
  std::vector<Failure> failures;
  EntityId blamed;

 private:
  [[noreturn]] static void refuse_outside_system();

  // Handles stay small, and work unchanged in a parallel loop, because they need not carry this.
  static inline constinit thread_local Task* running = nullptr;
};

/// Defers a spawn in the current task. `parent` is only for errors, and may be none.
void spawn_as(EntityId id, EntityId parent, std::span<const detail::TypedValue> components);

}  // namespace shardless
