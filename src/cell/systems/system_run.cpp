#include "cell/systems/system_run.hpp"

#include "base/system/activity.hpp"
#include "base/system/clock.hpp"
#include "cell/store_adapter.hpp"
#include "cell/trace_scope.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>

namespace shardless {
namespace {

using detail::MessageCursor;
using Kind = detail::Parameter::Kind;

/// A thread that waits within a loop over messages takes on other work, which is not about that message.
class NoMessage {
 public:
  NoMessage() = default;
  NoMessage(const NoMessage&) = delete;
  NoMessage& operator=(const NoMessage&) = delete;
  ~NoMessage() {
    MessageCursor::current = current_;
    MessageCursor::unwound = unwound_;
  }

 private:
  const Envelope* current_ = std::exchange(MessageCursor::current, nullptr);
  const Envelope* unwound_ = std::exchange(MessageCursor::unwound, nullptr);
};

/// Arguments travel as `void*`, and the parameter's type restores const.
template <class T>
void* unconst(const T& argument) {
  return const_cast<T*>(&argument);
}

/// If the exception has left a loop over these messages, blames the entity that got them.
void blame_reader(const detail::Delivered& inbox) {
  for (const Delivery& delivery : inbox.deliveries) {
    if (inbox.messages[delivery.message].envelope == MessageCursor::unwound)
      detail::blame(inbox.batch->ids[delivery.row]);
  }
}

void refuse_foreign_writes(const CellData& cell, Stamp since) {
  const Plan& plan = cell.plan();
  for (const auto& table : cell.store.tables()) {
    (plan.ownership.foreign & table->components()).each([&](TypeIndex component) {
      if (!table->written(component, since)) return;
      const std::string_view name = plan.components[component].type->name;
      throw UsageError(
          plan.is_base()
              ? fmt::format("it writes {}, which belongs to another layer", name)
              : fmt::format("it writes {0}, which does not belong to its layer; add layer.writes<{0}>()",
                            name));
    });
  }
}

}  // namespace

SystemRun::SystemRun(CellData& cell, const SystemPlan& system)
    : cell_(&cell), system_(&system), slots_(system.arguments.size()), arguments_(system.arguments.size()) {
  for (const QueryPlan& query : system.queries)
    queries_.push_back(std::make_unique<detail::QueryState>(*this, query));
  for (const std::size_t view : system.views) nears_.try_emplace(view, *this, cell.views[view]);
  tasks_.push_back(std::make_unique<Task>(*this));
  if (system.exclusive) own_id_ = cell.place.id;
  if (system.stage == SystemPlan::Stage::background) own_row_.kind = Sender::Kind::background;
}

detail::Ordinals& SystemRun::ordinals_of(const Table& table) {
  if (ordinals_.size() <= table.index()) ordinals_.resize(table.index() + 1);
  auto& ordinals = ordinals_[table.index()];
  if (!ordinals) ordinals = std::make_unique<TableOrdinals>();
  if (std::exchange(ordinals->call, call_) != call_) ordinals->counts.reset(table.size());
  return ordinals->counts;
}

void SystemRun::forget_tables(std::span<const std::uint32_t> indices) {
  for (const std::uint32_t index : indices) {
    if (index < ordinals_.size()) ordinals_[index].reset();
  }
}

detail::QueryState& SystemRun::query_for(std::vector<detail::QueryTerm> (*terms)()) {
  const std::scoped_lock lock{marking_};
  auto found = hook_queries_.find(terms);
  if (found == hook_queries_.end())
    found = hook_queries_.try_emplace(terms, *this, cell_->plan().plan_query(terms())).first;
  HookQuery& query = found->second;
  if (std::exchange(query.call, call_) != call_) query.state.bind();
  return query.state;
}

const detail::MailView& SystemRun::unfiltered(ChannelIndex channel) {
  const std::scoped_lock lock{marking_};
  HookMail& mail = hook_mail_[channel];
  if (std::exchange(mail.call, call_) == call_) return mail.state.view();
  const Mailbox& box = cell_->mail[channel];
  std::vector<MessageRef> messages = box.messages;
  messages.insert(messages.end(), box.own.begin(), box.own.end());
  std::ranges::sort(messages, in_canonical_order);
  messages.erase(std::ranges::unique(messages, {}, &MessageRef::envelope).begin(), messages.end());
  std::erase_if(messages, [&](const MessageRef& message) {
    return route_target_of(cell_->plan().channels[channel], *message.envelope).route == Route::background ||
           cell_->exclusions.messages.contains(message.envelope);
  });
  return mail.state.bind(std::move(messages), arguments_.size(), cell_->place.id.value);
}

void* SystemRun::bind(const SystemPlan::Argument& argument, std::size_t position) {
  const Environment& environment = cell_->environment;
  switch (argument.kind) {
    case Kind::query:
      return queries_[argument.index].get();
    case Kind::near:
      return static_cast<detail::NearState*>(&nears_.at(argument.index));
    case Kind::resource:
      return environment.resource(argument.index, system_->stage);
    case Kind::start:
    case Kind::background:
      return &own_row_;
    case Kind::cell:
      return &handle_;
    case Kind::inbox:
    case Kind::drain: {
      auto& inbox = inboxes_.try_emplace(position, *queries_[argument.index], argument.channel).first->second;
      inbox.bind();
      return &inbox;
    }
    case Kind::mail:
      return unconst(system_->stage == SystemPlan::Stage::background
                         ? mail_[position].bind(cell_->background_mail[argument.channel], own_row_)
                         : mail_[position].bind(
                               cell_->exclusions.visible(argument.channel, cell_->mail[argument.channel].own),
                               position, cell_->place.id.value));
    case Kind::events:
      return &(slots_[position] = argument.channel);
    case Kind::tally:
      return &(slots_[position] = argument.index);
    case Kind::totals:
      return unconst(environment.totals[argument.index]);
  }
  return nullptr;
}

void SystemRun::bind() {
  // Departure hooks are called several times in a tick, and must go on counting.
  const SystemKeys keys = cell_->environment.keys_of(*system_);
  const bool new_tick = std::exchange(keys_, keys).ids != keys.ids;
  if ((!std::exchange(has_counted_, true) || new_tick) &&
      (system_->exclusive || system_->stage != SystemPlan::Stage::tick))
    own_ordinals_.reset(1);
  ++call_;
  if (system_->exclusive) began_ = cell_->store.checkpoint();
  for (const auto& query : queries_) query->bind();
  for (auto& [view, near] : nears_) near.bind();
  for (std::size_t position = 0; position < arguments_.size(); ++position)
    arguments_[position] = bind(system_->arguments[position], position);
}

void SystemRun::check_rows(const Table& table, TypeIndex component, std::uint32_t first, std::uint32_t last) {
  const Plan& plan = cell_->plan();
  const Column& column = table.rows().column(component);
  if (component == position_component &&
      plan.domain.all_valid(column.as<Position>().subspan(first, last - first)))
    return;
  if (component == reach_component && plan.domain.all_valid(column.as<Reach>().subspan(first, last - first)))
    return;
  for (std::uint32_t row = first; row < last; ++row) {
    auto problem = plan.problem_with(component, column.at(row));
    if (!problem) continue;
    const auto excluded = cell_->exclusions.entities.find({table.index(), row});
    if (excluded != cell_->exclusions.entities.end() &&
        (excluded->second.loses_tick || excluded->second.is_deferred))
      continue;
    tasks_.front()->failures.push_back(
        {system_, table.rows().ids()[row], std::move(*problem), cost_of_bad(component)});
  }
}

/// Checking after each system, not once at the end, is what lets the error name the system.
void SystemRun::check_written(TypeIndex component) {
  const auto check = [&](const Table& table, Stamp since) {
    if (!table.components().has(component)) return;
    if (const auto& window = cell_->exclusions.window) {
      if (!window->is_mail && window->index == table.index())
        check_rows(table, component, window->first, window->last);
      return;
    }
    table.each_changed_chunk({component}, since,
                             [&](Chunk chunk) { check_rows(table, component, chunk.first, chunk.last); });
  };
  if (system_->exclusive) {
    for (const auto& table : cell_->store.tables()) check(*table, began_);
    return;
  }
  for (const auto& query : queries_) {
    if (!query->plan().filter.writes.has(component)) continue;
    for (const detail::Batch& batch : query->batches())
      check(cell_->store.table(batch.table), cell_->indexed);
  }
}

void SystemRun::run() {
  run([&](Cell&) { system_->call(arguments_.data()); });
}

void SystemRun::run(FunctionRef<void(Cell&)> call) {
  const TraceScope traced{*cell_, TraceScope::Kind::system, system_->name};
  const Instant began = std::chrono::steady_clock::now();
  const Activity activity{Activity::Kind::system, system_->name, began};
  bind();
  Task& task = *tasks_.front();
  const Task::Scope scope{task};
  const NoMessage no_message;
  task.blamed = {};
  task.last_inbox = {};
  try {
    call(handle_);
    task.blamed = {};
    MessageCursor::unwound = nullptr;
    if (system_->exclusive && cell_->adapter) cell_->adapter->end_hook(*this);
    if (system_->exclusive) refuse_foreign_writes(*cell_, began_);
    // After an exception some entities are half done, and may be invalid only for the moment.
    for (const TypeIndex component : {position_component, reach_component, subscriptions_component})
      check_written(component);
  } catch (...) {
    if (!task.blamed) blame_reader(task.last_inbox);
    task.failures.push_back(failure_from_exception(
        *system_, task.blamed, task.blamed ? task.blamed_message : MessageCursor::unwound));
  }
  for (auto& [view, near] : nears_) near.release();
  cell_->system_seconds[system_->index] += in_seconds(std::chrono::steady_clock::now() - began);
}

std::vector<Failure> SystemRun::take_invalidating_failures() {
  std::vector<Failure> invalidating;
  for (const auto& task : tasks_) {
    if (task->failures.empty()) continue;
    std::ranges::copy_if(task->failures, std::back_inserter(invalidating), &Failure::invalidates_run);
    std::erase_if(task->failures, std::mem_fn(&Failure::invalidates_run));
  }
  return invalidating;
}

void SystemRun::discard() {
  for (const auto& task : tasks_) task->discard();
  has_counted_ = false;
}

void SystemRun::report() {
  for (const auto& task : tasks_) {
    std::ranges::move(task->failures, std::back_inserter(cell_->failures));
    task->failures.clear();
    cell_->outbox.absorb(task->outbox);
  }
}

void SystemRun::split(std::size_t count, FunctionRef<void(std::size_t, std::size_t)> body) {
  const Executor& executor = cell_->environment.executor;
  Task& caller = Task::current();
  const bool nested = &caller != tasks_.front().get();
  // More slices than threads, since rows can differ in cost.
  const std::size_t slices = std::min(count, static_cast<std::size_t>(executor.threads()) * 4);
  if (executor.threads() == 1 || slices < 2 || nested || cell_->exclusions.window) {
    const NoMessage no_message;
    body(0, count);
    return;
  }
  while (tasks_.size() <= slices) tasks_.push_back(std::make_unique<Task>(*this));
  const auto helpers = std::span{tasks_}.subspan(1, slices);
  try {
    executor.for_each(slices, [&](std::size_t slice) {
      Task& helper = *helpers[slice];
      const Task::Scope scope{helper};
      const NoMessage no_message;
      helper.blamed = {};
      body(count * slice / slices, count * (slice + 1) / slices);
      // The body has caught whatever that was for.
      helper.blamed = {};
    });
  } catch (...) {
    const auto failed =
        std::ranges::find_if(helpers, [](const auto& task) { return static_cast<bool>(task->blamed); });
    if (failed != helpers.end()) {
      caller.blamed = (*failed)->blamed;
      caller.blamed_message = (*failed)->blamed_message;
    }
    throw;
  }
}

void detail::blame(EntityId id) {
  Task& task = Task::current();
  task.blamed = id;
  task.blamed_message = MessageCursor::unwound != nullptr ? MessageCursor::unwound : MessageCursor::current;
}

}  // namespace shardless
