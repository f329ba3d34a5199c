#pragma once

#include "cell/cell_data.hpp"
#include "cell/systems/changes.hpp"
#include "cell/systems/ordinals.hpp"

#include <shardless/sim/inbox.hpp>

#include <utility>

namespace shardless {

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

  /// Notes a failure that does not end the system's call. If no entity or message can bear the cost, only
  /// the action that failed is left out.
  void fail(detail::Row source, Fault::Cost cost, std::string problem);

  /// Forgets all that it has deferred.
  void discard();

  SystemRun& run;
  RowGroups spawns;
  ChangeList changes;
  Outbox outbox;
  /// Each one's target is the table and row of its entity.
  MessageBuffers events;
  std::vector<Failure> failures;
  std::vector<ReplyRecord> reply_records;
  /// Where the system was when an exception left its loop.
  EntityId blamed;
  const Envelope* blamed_message = nullptr;
  /// What `Inbox::of` has given last. A hook can loop over that outside any loop over entities.
  detail::Delivered last_inbox{};

 private:
  [[noreturn]] static void refuse_outside_system();

  // Handles stay small, and work unchanged in a parallel loop, because they need not carry this.
  static inline constinit thread_local Task* running = nullptr;
};

/// Calls `act`, and blames an entity for what it throws. A hook acts for entities outside any loop of ours.
decltype(auto) act_for(detail::Row source, const auto& act) {
  try {
    return act();
  } catch (...) {
    if (source.batch->kind == Sender::Kind::entity) detail::blame(source.batch->ids[source.index]);
    throw;
  }
}

/// Does nothing for a source that has no limit.
void refuse_too_many_actions(const detail::Batch& sources);

/// The source's next ordinal in the current system. Throws `UsageError` at `max_sends`.
inline std::uint32_t next_ordinal(detail::Row source) {
  const std::uint32_t ordinal = source.batch->ordinals->next(source.index);
  if (ordinal >= max_sends) [[unlikely]]
    refuse_too_many_actions(*source.batch);
  return ordinal;
}

/// A new id for something that the source makes.
EntityId next_id(detail::Row source);

/// Defers a spawn in the current task. The components are all different.
void spawn_as(EntityId id, detail::Row parent, std::span<const detail::TypedValue> components);

}  // namespace shardless
