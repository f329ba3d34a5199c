#include "sim/system_run.hpp"

#include "sim/view_index.hpp"

namespace shardless {

using Kind = detail::Parameter::Kind;

SystemRun::SystemRun(CellData& cell, const SystemPlan& system) : cell_(&cell), system_(&system) {
  for (const QueryPlan& query : system.queries)
    queries_.push_back(std::make_unique<detail::QueryState>(*this, query));
  for (const std::size_t view : system.views) nears_.push_back({&cell, &cell.views[view]});
  tasks_.push_back(std::make_unique<Task>(*this));
}

detail::Ordinals& SystemRun::ordinals_of(const Table& table) {
  if (ordinals_.size() <= table.index()) ordinals_.resize(table.index() + 1);
  auto& ordinals = ordinals_[table.index()];
  if (!ordinals) ordinals = std::make_unique<detail::Ordinals>();
  ordinals->reset(table.size());
  return *ordinals;
}

void SystemRun::bind() {
  const Environment& environment = cell_->environment;
  tick_key_ = combine(combine(mix(environment.settings.seed), environment.tick()), system_->key);
  arguments_.clear();
  auto near = nears_.begin();
  for (const auto& argument : system_->arguments) {
    switch (argument.kind) {
      case Kind::query:
        queries_[argument.index]->bind();
        arguments_.push_back(queries_[argument.index].get());
        break;
      case Kind::near:
        arguments_.push_back(&*near++);
        break;
      case Kind::resource:
        arguments_.push_back(environment.resource(argument.index));
        break;
      case Kind::start:
        own_ordinals_.reset(1);
        arguments_.push_back(&own_row_);
        break;
    }
  }
}

/// Checking after each system, not once at the end, is what lets the error name the system.
template <class Component>
void SystemRun::check_written(TypeIndex component) {
  const Domain& domain = cell_->plan().domain;
  for (const auto& query : queries_) {
    if (!query->plan().filter.writes.has(component)) continue;
    for (const detail::Batch& batch : query->batches()) {
      const Table& table = cell_->store.table(batch.table);
      if (!table.components().has(component)) continue;
      const auto values = table.rows().column(component).template as<Component>();
      table.each_changed_chunk({component}, cell_->indexed, [&](Chunk chunk) {
        if (domain.all_valid(values.subspan(chunk.first, chunk.last - chunk.first))) return;
        for (std::uint32_t row = chunk.first; row < chunk.last; ++row) {
          if (domain.valid(values[row])) continue;
          tasks_.front()->failures.push_back({system_, batch.ids[row], domain.problem(values[row])});
        }
      });
    }
  }
}

void SystemRun::run() {
  bind();
  Task& task = *tasks_.front();
  const Task::Scope scope{task};
  task.blamed = {};
  try {
    system_->call(arguments_.data());
  } catch (...) {
    task.failures.push_back(failure_from_exception(*system_, task.blamed));
  }
  check_written<Position>(position_component);
  check_written<Reach>(reach_component);
}

void SystemRun::split(std::size_t count, FunctionRef<void(std::size_t, std::size_t)> body) {
  const Executor& executor = cell_->environment.executor;
  Task& caller = Task::current();
  const bool nested = &caller != tasks_.front().get();
  // More slices than threads, since rows can differ in cost.
  const std::size_t slices = std::min(count, static_cast<std::size_t>(executor.threads()) * 4);
  if (executor.threads() == 1 || slices < 2 || nested) {
    body(0, count);
    return;
  }
  while (tasks_.size() <= slices) tasks_.push_back(std::make_unique<Task>(*this));
  const auto helpers = std::span{tasks_}.subspan(1, slices);
  try {
    executor.for_each(slices, [&](std::size_t slice) {
      const Task::Scope scope{*helpers[slice]};
      helpers[slice]->blamed = {};
      body(count * slice / slices, count * (slice + 1) / slices);
    });
  } catch (...) {
    const auto failed =
        std::ranges::find_if(helpers, [](const auto& task) { return static_cast<bool>(task->blamed); });
    if (failed != helpers.end()) caller.blamed = (*failed)->blamed;
    throw;
  }
}

void detail::blame(EntityId id) { Task::current().blamed = id; }

}  // namespace shardless
