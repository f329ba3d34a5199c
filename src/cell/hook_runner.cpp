#include "cell/hook_runner.hpp"

#include "cell/faults/avatars.hpp"
#include "cell/systems/system_run.hpp"

namespace shardless {
namespace {

template <class Item>
void sort_and_drop_repeats(std::vector<Item>& items) {
  std::ranges::sort(items);
  items.erase(std::ranges::unique(items).begin(), items.end());
}

std::vector<EntityId> without(const std::vector<EntityId>& all, const std::vector<EntityId>& some) {
  std::vector<EntityId> rest;
  std::ranges::set_difference(all, some, std::back_inserter(rest));
  return rest;
}

/// When an entity comes and goes depends on the layout, so in a serving world a failure of such a hook costs
/// only the call.
Failure costing_the_call(const CellData& cell, Failure failure) {
  failure.cost = Fault::Cost::action;
  failure.exception = nullptr;
  if (const auto own = cell.store.find(failure.entity)) failure.user = user_of(cell, *own).value_or(UserId{});
  return failure;
}

/// Call inside a `catch`. It throws again unless the world goes on.
Failure failure_of_call(EntityId id) {
  const SystemRun& run = Task::current().run;
  Failure failure = failure_from_exception(run.system(), id);
  detail::blame(id);
  if (run.cell().environment.stops(failure)) throw;
  detail::blame({});
  return costing_the_call(run.cell(), std::move(failure));
}

}  // namespace

void HookRunner::run(const SystemPlan& stage, FunctionRef<void(Cell&)> call) {
  if (cell_->plan().hooks.classes.empty()) return;
  SystemRun& run = cell_->run_of(stage);
  run.run(call);
  run.report();
}

void* HookRunner::state(std::type_index type, std::shared_ptr<void> (*make)()) {
  for (std::size_t index = 0; index < hooks_.size(); ++index) {
    if (cell_->plan().hooks.classes[index].type == type) return dynamic_cast<void*>(hooks_[index].get());
  }
  const std::scoped_lock lock{making_};
  std::shared_ptr<void>& state = states_[type];
  if (!state && make != nullptr) state = make();
  return state.get();
}

void HookRunner::initialise(Cell& handle) {
  for (const auto& definition : cell_->plan().hooks.classes) hooks_.push_back(definition.make());
  for (const auto& hooks : hooks_) hooks->init_cell(handle);
}

void HookRunner::start_world() {
  initialised_ = true;
  run(cell_->plan().engine.arrival, [&](Cell& handle) {
    initialise(handle);
    for (const auto& hooks : hooks_) hooks->init_world(handle);
  });
}

std::vector<EntityId> HookRunner::new_entities() {
  std::vector<EntityId> arrived;
  const Stamp since = std::exchange(entities_seen_, cell_->store.checkpoint());
  for (const auto& table : cell_->store.tables()) {
    // A hook could not reach it through a query, and it arrives when the tag goes.
    if (table->components().has(set_aside_component)) continue;
    table->each_changed_chunk({}, since, [&](Chunk chunk) {
      for (const EntityId id : table->rows().ids().subspan(chunk.first, chunk.last - chunk.first)) {
        if (entities_.insert(id.value).second) arrived.push_back(id);
      }
    });
  }
  std::ranges::sort(arrived);
  return arrived;
}

std::vector<EntityId> HookRunner::announce_arrivals(Cell& handle) {
  std::vector<EntityId> left;
  std::vector<EntityId> came;
  if (std::exchange(ghosts_seen_, cell_->ghosts.version()) != cell_->ghosts.version()) {
    std::vector<EntityId> now;
    for (const auto& [source, batch] : cell_->ghosts.batches())
      now.insert(now.end(), batch->rows.ids().begin(), batch->rows.ids().end());
    sort_and_drop_repeats(now);
    left = without(ghosts_, now);
    came = without(now, ghosts_);
    ghosts_ = std::move(now);
  }
  announce(handle, Event::ghost_left, left);
  std::vector<EntityId> arrived = new_entities();
  announce(handle, Event::entity_arrived, arrived);
  announce(handle, Event::ghost_arrived, came);
  return arrived;
}

void HookRunner::announce(Cell& handle, Event event, std::span<const EntityId> ids) {
  const std::vector<Failure>& failures = Task::current().failures;
  for (const EntityId id : ids) {
    for (std::size_t index = 0; index < hooks_.size(); ++index) {
      if (failed_calls_.contains({event, id, index})) continue;
      const std::size_t earlier = failures.size();
      try {
        if (event == Event::ghost_left) hooks_[index]->ghost_left(handle, id);
        if (event == Event::entity_arrived) hooks_[index]->entity_arrived(handle, id);
        if (event == Event::ghost_arrived) hooks_[index]->ghost_arrived(handle, id);
      } catch (...) {
        failed_calls_.emplace(Call{event, id, index}, failure_of_call(id));
      }
      for (const Failure& failure : std::span{failures}.subspan(earlier)) {
        if (failure.invalidates_run() && !cell_->environment.stops(failure))
          failed_calls_.emplace(Call{event, id, index}, costing_the_call(*cell_, failure));
      }
    }
  }
}

/// A bad value that was written in place shows only after all calls, so any class may be its cause.
void HookRunner::blame_arrivals(std::span<const Failure> failures, std::span<const EntityId> arrived) {
  for (const Failure& failure : failures) {
    if (cell_->environment.stops(failure) || !std::ranges::binary_search(arrived, failure.entity)) continue;
    std::optional report = costing_the_call(*cell_, failure);
    for (std::size_t index = 0; index < hooks_.size(); ++index) {
      if (failed_calls_.emplace(Call{Event::entity_arrived, failure.entity, index}, report).second)
        report.reset();
    }
  }
}

void HookRunner::subscribe(const Cell& handle) {
  std::vector<Topic> topics;
  for (const auto& hooks : hooks_) std::ranges::copy(hooks->topics(handle), std::back_inserter(topics));
  sort_and_drop_repeats(topics);
  for (const Topic topic : topics) {
    const auto found = cell_->environment.cell_topics.find(topic.hash());
    if (found == cell_->environment.cell_topics.end()) continue;
    for (const auto& [channel, message] : found->second) {
      cell_->mail[channel].own.push_back(message);
      if (must_report_claim(cell_->plan().channels[channel], *message.envelope))
        cell_->claimed.push_back(message.envelope);
    }
  }
}

std::optional<std::vector<Failure>> HookRunner::begin_tick() {
  const bool is_new = !std::exchange(initialised_, true);
  if (cell_->plan().hooks.classes.empty()) return std::vector<Failure>{};
  const std::uint64_t tick = cell_->environment.tick();
  if (std::exchange(failed_in_, tick) != tick) failed_calls_.clear();
  const std::size_t known_failures = failed_calls_.size();
  SystemRun& run = cell_->run_of(cell_->plan().engine.arrival);
  std::vector<EntityId> arrived;
  run.run([&](Cell& handle) {
    if (is_new) initialise(handle);
    arrived = announce_arrivals(handle);
    if (cell_->plan().hooks.has_cell_topics && std::exchange(subscribed_in_, tick) != tick) subscribe(handle);
  });
  std::vector<Failure> failures = run.take_invalidating_failures();
  if (failed_calls_.size() == known_failures) blame_arrivals(failures, arrived);
  if (failed_calls_.size() != known_failures) return std::nullopt;
  for (const auto& [call, failure] : failed_calls_) {
    if (failure) run.tasks().front()->failures.push_back(*failure);
  }
  return failures;
}

void HookRunner::forget_state() {
  std::vector<EntityId> known;
  for (const std::uint64_t id : entities_) known.push_back({id});
  announce_leaving(known, Leaving::handed_over);
  deinitialise();
  hooks_.clear();
  states_.clear();
  entities_seen_ = 0;
  ghosts_.clear();
  ghosts_seen_.reset();
}

void HookRunner::announce_anew(std::span<const EntityId> entities) {
  announce_leaving(entities, Leaving::handed_over);
  if (!entities.empty()) entities_seen_ = 0;
}

void HookRunner::announce_leaving(std::span<const EntityId> entities, Leaving why) {
  std::vector<EntityId> known;
  std::ranges::copy_if(entities, std::back_inserter(known),
                       [&](EntityId id) { return entities_.erase(id.value) != 0; });
  if (known.empty()) return;
  std::ranges::sort(known);
  run(cell_->plan().engine.departure, [&](const Cell& handle) {
    for (const EntityId id : known) {
      for (const auto& hooks : hooks_) {
        try {
          hooks->entity_leaving(handle, id, why);
        } catch (...) {
          Task::current().failures.push_back(failure_of_call(id));
        }
      }
    }
  });
}

void HookRunner::deinitialise() {
  if (!std::exchange(initialised_, false)) return;
  run(cell_->plan().engine.departure, [&](const Cell& handle) {
    for (const auto& hooks : hooks_) hooks->deinit_cell(handle);
  });
}

}  // namespace shardless
