// From a cell's tables to its registry.

#include "cell/systems/system_run.hpp"
#include "entt/registry_adapter.hpp"

namespace shardless {

RegistryAdapter::RegistryAdapter(CellData& cell, std::span<const detail::Pool> pools)
    : cell_(&cell), known_pools_{&registry_.storage<EntityId>(), &registry_.storage<Ghost>()} {
  for (const detail::Pool& pool : pools) {
    entt::sparse_set* values = &pool.of(registry_);
    if (std::ranges::find(known_pools_, values) != known_pools_.end()) continue;
    known_pools_.push_back(values);
    if (pool.type != nullptr) pools_.push_back({cell.plan().components.index_of(*pool.type), values});
  }
  registry_.on_construct<entt::entity>().connect<&RegistryAdapter::give_id>(*this);
}

RegistryAdapter::~RegistryAdapter() = default;

entt::registry& RegistryAdapter::open(SystemRun& hook, bool for_writing) {
  ++openings_;
  hook_writes_ = hook_writes_ || for_writing;
  if (std::exchange(hook_, &hook) != nullptr) return registry_;
  refuse_too_many(cell_->store.size() + cell_->ghosts.size() + created_.size());
  load_entities();
  load_values();
  loaded_ = cell_->store.checkpoint();
  const std::uint64_t tick = cell_->environment.tick();
  if (std::exchange(ghosts_tick_, tick) != tick) load_ghosts();
  hide_excluded(hook);
  return registry_;
}

void RegistryAdapter::hide_excluded(const SystemRun& hook) {
  for (const auto& [entity, excluded] : cell_->exclusions.entities) {
    if (!excluded.is_hidden_from(hook.system()) || !is_in_registry(cell_->store.table(entity.table)))
      continue;
    const entt::entity handle = entities_by_row_[entity.table][entity.row].handle;
    if (!registry_.valid(handle)) continue;
    registry_.emplace<Ghost>(handle);
    hidden_.push_back(entity);
  }
}

void RegistryAdapter::reveal_excluded() {
  for (const auto [table, row] : std::exchange(hidden_, {})) {
    RegistryEntity& held = entities_by_row_[table][row];
    handles_[held.id.value] = held.handle = make_entity(held.handle, held.id, false);
    registry_.remove<Ghost>(held.handle);
    copy_row(cell_->store.table(table).rows(), row, held.handle);
  }
}

void RegistryAdapter::forget_changes() {
  reveal_excluded();
  hook_ = nullptr;
  hook_writes_ = tick_writes_ = false;
  std::ranges::copy(std::exchange(created_, {}), std::back_inserter(unseen_));
  loaded_ = 0;
  ghosts_tick_.reset();
}

entt::entity RegistryAdapter::find(EntityId id) const {
  const auto own = handles_.find(id.value);
  const auto ghost = ghosts_.find(id.value);
  const entt::entity handle =
      own != handles_.end() ? own->second : (ghost != ghosts_.end() ? ghost->second.front() : entt::null);
  return registry_.valid(handle) ? handle : entt::null;
}

bool RegistryAdapter::is_in_registry(const Table& table) const {
  return !table.components().has(set_aside_component);
}

/// A new entity of the registry has its id and its `Ghost` tag before the game hears of any of its
/// components.
entt::entity RegistryAdapter::make_entity(entt::entity known, EntityId id, bool is_ghost) {
  making_entity_ = true;
  const entt::entity handle = registry_.valid(known) ? known : registry_.create();
  making_entity_ = false;
  registry_.get_or_emplace<EntityId>(handle) = id;
  if (is_ghost && !registry_.all_of<Ghost>(handle)) registry_.emplace<Ghost>(handle);
  return handle;
}

void RegistryAdapter::copy_row(const Rows& rows, std::uint32_t row, entt::entity handle) {
  for (const auto& [component, values] : pools_) {
    const Column* column = rows.find(component);
    if (column == nullptr) {
      values->remove(handle);
    } else if (!values->contains(handle)) {
      values->push(handle, column->type().size != 0 ? column->at(row) : nullptr);
    } else if (column->type().size != 0) {
      column->type().assign(values->value(handle), column->at(row), 1);
    }
  }
}

void RegistryAdapter::load_entities() {
  const Store& store = cell_->store;
  std::vector<RegistryEntity> displaced = std::exchange(unseen_, {});
  // No hook need have asked between a table's last row leaving and the table being freed.
  for (std::size_t index = 0; index < entities_by_row_.size(); ++index) {
    const Table* table = store.find_table(index);
    if (table == nullptr || !is_in_registry(*table))
      std::ranges::copy(std::exchange(entities_by_row_[index], {}), std::back_inserter(displaced));
  }
  entities_by_row_.resize(store.index_limit());
  for (const auto& table : store.tables()) {
    if (!is_in_registry(*table)) continue;
    std::vector<RegistryEntity>& held_by_row = entities_by_row_[table->index()];
    if (held_by_row.size() > table->size())
      displaced.insert(displaced.end(), held_by_row.begin() + table->size(), held_by_row.end());
    held_by_row.resize(table->size());
    table->each_changed_chunk({}, loaded_, [&](Chunk chunk) {
      for (std::uint32_t row = chunk.first; row < chunk.last; ++row) {
        const EntityId id = table->rows().ids()[row];
        if (held_by_row[row].id && held_by_row[row].id != id) displaced.push_back(held_by_row[row]);
        entt::entity& handle = handles_.try_emplace(id.value, entt::null).first->second;
        held_by_row[row] = {id, handle = make_entity(handle, id, false)};
        copy_row(table->rows(), row, held_by_row[row].handle);
      }
    });
  }
  for (const auto& [id, handle] : displaced) {
    const auto location = store.find(id);
    if (location && is_in_registry(store.table(location->table))) continue;
    handles_.erase(id.value);
    if (registry_.valid(handle)) registry_.destroy(handle);
  }
}

void RegistryAdapter::load_values() {
  for (const auto& table : cell_->store.tables()) {
    const std::vector<RegistryEntity>& held_by_row = entities_by_row_[table->index()];
    for (const Pool& pool : pools_) {
      const Column* column = table->rows().find(pool.component);
      if (column == nullptr || column->type().size == 0 || !is_in_registry(*table)) continue;
      table->each_changed_chunk({pool.component}, loaded_, [&](Chunk chunk) {
        for (std::uint32_t row = chunk.first; row < chunk.last; ++row) {
          if (pool.values->contains(held_by_row[row].handle))
            column->type().assign(pool.values->value(held_by_row[row].handle), column->at(row), 1);
        }
      });
    }
  }
}

void RegistryAdapter::load_ghosts() {
  auto former = std::exchange(ghosts_, {});
  for (const auto& [source, batch] : cell_->ghosts.batches()) {
    for (std::uint32_t row = 0; row < batch->rows.size(); ++row) {
      const EntityId id = batch->rows.ids()[row];
      entt::entity known = entt::null;
      if (const auto old = former.find(id.value); old != former.end() && !old->second.empty()) {
        known = old->second.back();
        old->second.pop_back();
      }
      copy_row(batch->rows, row, ghosts_[id.value].emplace_back(make_entity(known, id, true)));
    }
  }
  std::vector<entt::entity> gone;
  for (const auto& [id, handles] : former) gone.insert(gone.end(), handles.begin(), handles.end());
  // The order of destruction decides which handles come next, and must not be a hash table's.
  std::ranges::sort(gone);
  for (const entt::entity handle : gone) {
    if (registry_.valid(handle)) registry_.destroy(handle);
  }
}

}  // namespace shardless
