// The parts of `World` that read its entities between ticks.

#include "cell/systems/query_state.hpp"
#include "world/query/state_hash.hpp"
#include "world/world_state.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace shardless {

void World::State::each_table(FunctionRef<void(const Table&)> visit,
                              const std::optional<ComponentSet>& wanted) const {
  for (const auto& worker : workers()) {
    for (const auto& cell : worker->state().owned_cells) {
      for (const auto& table : cell->data.store.tables()) visit(*table);
    }
  }
  if (!remote_workers) return;
  for (const auto& table :
       (wanted ? remote_workers->entities_with_only(*wanted) : remote_workers->entities()).tables())
    visit(*table);
}

std::pair<const Table*, std::uint32_t> World::State::find(EntityId id) const {
  for (const auto& worker : workers()) {
    for (const auto& cell : worker->state().owned_cells) {
      const Store& store = cell->data.store;
      if (const auto location = store.find(id)) return {&store.table(location->table), location->row};
    }
  }
  const auto location = remote_workers ? remote_workers->entities().find(id) : std::nullopt;
  if (!location) return {};
  return {&remote_workers->entities().table(location->table), location->row};
}

void World::State::each_in_flight(ChannelIndex channel, VisitMessage visit) const {
  for (const auto& worker : workers()) {
    for (const MessageBuffer& buffer : worker->state().messaging.in_flight.messages.buffers()) {
      for (std::uint32_t index = 0; buffer.channel() == channel && index < buffer.size(); ++index)
        visit(channel, buffer[index]);
    }
  }
  if (remote_workers) remote_workers->in_flight(channel).each(visit);
}

std::vector<CellInfo> World::State::cells(std::size_t layer) const {
  std::vector<CellInfo> found = describe_cells(layer == 0 ? workers() : layers.at(layer - 1)->workers());
  if (remote_workers) std::ranges::copy(remote_workers->cells(layer), std::back_inserter(found));
  return found;
}

void World::State::each_non_entity_state(FunctionRef<void(const NonEntityState&)> visit) const {
  for (const auto& worker : workers()) visit_non_entity_state(worker->state(), visit);
  for (const auto& layer : layers) {
    for (const LayerOutput& output : layer->pending()) visit_non_entity_state(plan, output, visit);
  }
}

std::string World::state_hash() const {
  StateHash hash = state_->remote_workers ? state_->remote_workers->hash() : StateHash{};
  for (const auto& worker : state_->workers()) hash += hash_state(worker->state());
  for (const auto& layer : state_->layers) {
    for (const LayerOutput& output : layer->pending()) hash += hash_pending(layer->plan(), output);
    layer->raise_interruption();
  }
  return hash.text();
}

bool World::alive(EntityId id) const { return state_->find(id).first != nullptr; }

std::vector<EntityId> World::entities() const {
  std::vector<EntityId> ids;
  ids.reserve(size());
  state_->each_table(
      [&](const Table& table) {
        ids.insert(ids.end(), table.rows().ids().begin(), table.rows().ids().end());
      },
      ComponentSet{});
  std::ranges::sort(ids);
  if (const auto twice = std::ranges::adjacent_find(ids); twice != ids.end()) report_id_clash(*twice);
  return ids;
}

const void* World::find(EntityId id, const ValueType& component) const {
  const TypeIndex index = state_->plan.components.index_of(component);
  const auto [table, row] = state_->find(id);
  const Column* column = table != nullptr ? table->rows().find(index) : nullptr;
  return column != nullptr ? column->at(row) : nullptr;
}

const void* World::find_global(const ValueType& type) const {
  const auto& resources = state_->plan.resources;
  const auto found = std::ranges::find(resources, &type, &detail::ResourceDefinition::plain_data);
  if (found == resources.end()) throw UsageError(fmt::format("{} was not added with game.global", type.name));
  return state_->workers()[background_host]->state().environment.globals.current(
      static_cast<std::size_t>(found - resources.begin()));
}

detail::Groups World::find_totals(std::type_index tally, std::string_view name) const {
  const auto index = state_->plan.find_tally(tally);
  if (!index) throw UsageError(fmt::format("no system takes Tally<{}>", name));
  return state_->workers()[background_host]->state().environment.totals[*index];
}

std::vector<FieldText> World::fields(EntityId id) const {
  const auto [table, row] = state_->find(id);
  if (table == nullptr) return {};
  const Schema& schema = state_->plan.components;
  std::vector<TypeIndex> components{table->rows().slots().begin(), table->rows().slots().end()};
  std::ranges::sort(components, {}, [&](TypeIndex component) { return schema[component].type->name; });
  std::vector<FieldText> fields;
  for (const TypeIndex component : components) {
    const ValueType& type = *schema[component].type;
    ByteWriter out;
    type.encode(out, table->rows().column(component).at(row), 1);
    ByteReader in{out.bytes()};
    std::ranges::move(read_fields(schema[component].shape, in, std::string{type.name}),
                      std::back_inserter(fields));
  }
  return fields;
}

void World::each_batch(const std::vector<detail::QueryTerm>& terms,
                       FunctionRef<void(const detail::Batch&)> visit) const {
  const QueryPlan query = state_->plan.plan_query(terms);
  std::vector<void*> columns;
  state_->each_table([&](const Table& table) {
    if (!query.filter.matches(table.components())) return;
    columns.clear();
    detail::append_columns(query, table.rows(), columns);
    visit({.ids = table.rows().ids().data(),
           .start_spaces = spaces_of(table.rows()),
           .columns = columns.data(),
           .size = table.size()});
  });
}

}  // namespace shardless
