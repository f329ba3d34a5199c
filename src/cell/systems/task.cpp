#include "cell/systems/task.hpp"

#include "cell/faults/avatars.hpp"
#include "cell/messages/replies.hpp"
#include "cell/systems/system_run.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>

namespace shardless {

Task::Task(SystemRun& owner)
    : run(owner), spawns(owner.cell().plan().components), changes(owner.cell().plan().components) {}

void Task::fail(detail::Row source, Fault::Cost cost, std::string problem) {
  const detail::Batch& batch = *source.batch;
  Failure failure{&run.system(), {}, std::move(problem), cost};
  failure.ordinal = batch.ordinals->next(source.index);
  failure.message =
      batch.messages != nullptr ? batch.messages[source.index].envelope : detail::MessageCursor::current;
  if (batch.kind == Sender::Kind::entity) {
    failure.entity = batch.ids[source.index];
    failure.user = user_of(run.cell(), {batch.table, source.index}).value_or(UserId{});
  } else if (failure.message == nullptr) {
    failure.cost = Fault::Cost::action;
  }
  if (failure.cost == Fault::Cost::action && failure.message != nullptr &&
      failure.message->sender_kind == Sender::Kind::user)
    failure.user = {failure.message->sender};
  failures.push_back(std::move(failure));
}

void Task::discard() {
  for (Rows& rows : spawns.groups()) rows.clear();
  changes.clear();
  outbox = {};
  events.clear();
  failures.clear();
  forget_replies(*this);
}

void refuse_too_many_actions(const detail::Batch& sources) {
  if (sources.kind != Sender::Kind::entity && sources.messages == nullptr) return;
  throw UsageError(
      fmt::format("one entity sends, spawns or changes too much in one tick; max_sends is {}", max_sends));
}

void Task::refuse_outside_system() {
  throw UsageError(
      "entities and queries work only inside their system, and on other threads only in parallel_each");
}

}  // namespace shardless
