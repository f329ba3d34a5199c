// From a cell's registry back to its tables.

#include "cell/systems/system_run.hpp"
#include "entt/registry_adapter.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>

namespace shardless {

/// Past its limit EnTT would hand out a handle twice.
void RegistryAdapter::refuse_too_many(std::size_t entities) {
  constexpr std::size_t most = entt::entt_traits<entt::entity>::entity_mask;
  if (entities > most)
    throw Error(
        fmt::format("a cell's registry holds at most {} entities and ghosts; allow more cells", most));
}

void RegistryAdapter::give_id(entt::registry& registry, entt::entity entity) {
  if (std::exchange(making_entity_, false)) return;
  if (hook_ == nullptr)
    throw UsageError("a hook must call registry_of(cell) each time that it uses the registry");
  refuse_too_many(cell_->store.size() + cell_->ghosts.size() + created_.size() + 1);
  const EntityId id = next_id({&hook_->own_row(), 0});
  created_.push_back({id, entity});
  handles_[id.value] = entity;
  registry.emplace<EntityId>(entity, id);
}

void RegistryAdapter::refuse_unknown_pools() {
  for (auto&& [name, values] : registry_.storage()) {
    if (values.empty() || std::ranges::find(known_pools_, &values) != known_pools_.end()) continue;
    const std::string problem = fmt::format(
        "the registry holds {0}, which would be lost when its entity changes cell; list it in use_entt as "
        "{0}, "
        "or as CellLocal<{0}> if that is meant",
        values.info().name());
    Task& task = Task::current();
    if (!cell_->environment.settings.survives_faults) throw UsageError(problem);
    for (const entt::entity handle : values) {
      if (registry_.all_of<Ghost>(handle)) continue;
      Failure& failure =
          task.failures.emplace_back(Failure{&task.run.system(), registry_.get<EntityId>(handle), problem});
      if (const Avatar* avatar = registry_.try_get<Avatar>(handle)) failure.user = avatar->user;
    }
    values.clear();
  }
}

void RegistryAdapter::store_values(Table& table, const Pool& pool, const SystemRun& hook) {
  const Column* column = table.rows().find(pool.component);
  if (column == nullptr || column->type().size == 0) return;
  const ValueType& type = column->type();
  // Which of the two copies is the newer could not be told.
  if (table.changed({pool.component}, hook.began())) {
    throw UsageError(
        fmt::format("a hook that uses the registry must write {} there, not through a Query, Inbox or modify",
                    type.name));
  }
  // Writing another layer's component is an error, so there a difference in padding must not count.
  const bool is_foreign = cell_->plan().ownership.foreign.has(pool.component);
  const std::vector<RegistryEntity>& held_by_row = entities_by_row_[table.index()];
  for (std::uint32_t row = 0; row < table.size(); ++row) {
    if (!pool.values->contains(held_by_row[row].handle)) continue;
    const void* value = pool.values->value(held_by_row[row].handle);
    if (type.trivial && !is_foreign ? std::memcmp(value, column->at(row), type.size) != 0
                                    : !same_value(type, value, column->at(row)))
      table.write(pool.component, row, row + 1).assign(row, value);
  }
}

void RegistryAdapter::end_hook(SystemRun& hook) {
  reveal_excluded();
  hook_ = nullptr;
  if (!std::exchange(hook_writes_, false)) return;
  tick_writes_ = true;
  refuse_unknown_pools();
  for (const auto& table : cell_->store.tables()) {
    if (!is_in_registry(*table)) continue;
    for (const Pool& pool : pools_) store_values(*table, pool, hook);
  }
  loaded_ = cell_->store.checkpoint();
}

void RegistryAdapter::defer_for_row(const detail::Batch& batch, const Table& table, std::uint32_t row) {
  const entt::entity handle = entities_by_row_[table.index()][row].handle;
  if (!registry_.valid(handle)) return detail::despawn(batch, row);
  for (const auto& [component, values] : pools_) {
    const bool has = values->contains(handle);
    if (has == table.components().has(component)) continue;
    const ValueType& type = *cell_->plan().components[component].type;
    if (has) {
      Column copy{type};
      copy.append_copies(type.size != 0 ? values->value(handle) : copy.at(0), 1);
      detail::add(batch, row, {&type, copy.at(0)});
    } else {
      detail::remove(batch, row, type);
    }
  }
}

void RegistryAdapter::defer_spawn(const RegistryEntity& created, detail::Row parent) {
  std::vector<Column> copies;
  std::vector<detail::TypedValue> components;
  for (const auto& [component, values] : pools_) {
    if (!values->contains(created.handle)) continue;
    Column& copy = copies.emplace_back(*cell_->plan().components[component].type);
    copy.append_copies(copy.type().size != 0 ? values->value(created.handle) : copy.at(0), 1);
    components.push_back({&copy.type(), copy.at(0)});
  }
  spawn_as(created.id, parent, components);
}

void RegistryAdapter::defer_changes() {
  if (!std::exchange(tick_writes_, false)) return;
  SystemRun& run = cell_->run_of(cell_->plan().engine.store_commit);
  run.run([&](Cell& cell) {
    for (const auto [entity] : cell.query<>()) {
      const detail::Row row = entity.row();
      defer_for_row(*row.batch, cell_->store.table(row.batch->table), row.index);
    }
    for (const RegistryEntity& created : std::exchange(created_, {})) {
      if (registry_.valid(created.handle)) defer_spawn(created, cell.source().row());
      unseen_.push_back(created);
    }
  });
}

}  // namespace shardless
