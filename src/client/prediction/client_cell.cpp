#include "client/prediction/client_cell.hpp"

#include <shardless/gateway/serve.hpp>
#include <shardless/replicate/timed_inputs.hpp>

#include "base/system/prefetch.hpp"
#include "cell/phases/commit.hpp"
#include "cell/phases/phases.hpp"
#include "cell/spaces.hpp"
#include "client/prediction/client_rules.hpp"
#include "protocol/format/roundings.hpp"
#include "shooter/geometry.hpp"

namespace shardless::shooter {
namespace {

using Role = EntityState::Role;

detail::GameDefinition with_roundings(detail::GameDefinition rules, const Protocol& protocol,
                                      const protocol::WireSchema& schema) {
  rules.roundings = protocol::roundings_of(protocol, schema);
  rules.position_step = schema.components.front().shape.packing.step;
  return rules;
}

void append_value(Column& column, ByteView bytes) {
  ByteReader in{bytes};
  column.append_decoded(in, 1);
}

/// It is valid until this thread's next call.
ByteView encoded_value(const Column& column, std::uint32_t row) {
  thread_local ByteWriter out{ByteWriter::Nans::unify};
  out.clear();
  column.type().encode(out, column.at(row), 1);
  return out.bytes();
}

}  // namespace

ClientCell::ClientCell(const Game& game, const Protocol& protocol, const protocol::WireSchema& schema,
                       const ValueType& controls, UserId user)
    : plan_(with_roundings(client_rules(game, protocol, controls, &is_replaying_), protocol, schema)),
      user_(user),
      controls_(plan_.components.index_of(controls)),
      tag_(plan_.components.index_of(detail::value_type<Predicted>)),
      owner_(plan_.components.index_of(detail::value_type<Owner>)),
      environment_(plan_, executor_, {user.value, false, choose_kernels(Simd::automatic)}),
      cell_(environment_, {.bounds = plan_.domain.bounds()}) {
  plan_.prediction.ghosts_come_rounded = true;
  for (std::size_t index = 0; index < plan_.components.size(); ++index) {
    const auto component = static_cast<TypeIndex>(index);
    const ValueType& type = *plan_.components[component].type;
    if (is_given(type, controls)) given_.add(component);
    if (!shooter::is_replicated(type, protocol)) continue;
    replicated_.add(component);
    if (given_.has(component)) continue;
    const auto names_it = [&](const SystemPlan& system) {
      return std::ranges::any_of(system.queries, [&](const QueryPlan& query) {
        return std::ranges::count(query.components, component) != 0;
      });
    };
    if (plan_.prediction.shared_components.has(component) || component == position_component) {
      predicted_.add(component);
    } else if (std::ranges::any_of(plan_.schedule.systems, names_it)) {
      followed_.add(component);
    }
  }
  predicted_.add(in_space_component);
  followed_.remove(in_space_component);
}

EntityStates ClientCell::save(bool predicted) const {
  EntityStates states;
  for (const auto& table : cell_.store.tables()) {
    const Rows& rows = table->rows();
    const bool is_local = !rows.components().has(tag_);
    if (is_local && predicted) continue;
    const Role role = rows.components().has(avatar_component) ? Role::steered : Role::owned;
    for (std::uint32_t row = 0; row < rows.size(); ++row) {
      EntityState& state = states[rows.ids()[row]];
      state.role = is_local ? Role::local : role;
      rows.components().each([&](TypeIndex component) {
        // The client cannot tell which way the server has of saying the open world.
        if (component == in_space_component && !space_at(spaces_of(rows), row)) return;
        if (is_local || (predicted_.has(component) == predicted && !given_.has(component)))
          state.values.set(component, encoded_value(rows.column(component), row));
      });
    }
  }
  return states;
}

void ClientCell::insert(EntityId id, const EntityState& state) {
  ComponentSet components;
  if (state.role == Role::steered) components = {tag_, avatar_component, controls_};
  if (state.role == Role::owned) components = {tag_, owner_};
  components = components | state.values.components();
  Rows rows{plan_.components, components};
  rows.begin_row(id);
  components.each([&](TypeIndex component) {
    if (const auto value = state.values.find(component)) {
      append_value(rows.column(component), *value);
    } else if (component == avatar_component || component == owner_) {
      append_value(rows.column(component), encode(user_));
    } else {
      rows.column(component).resize(1);
    }
  });
  cell_.insert(rows);
}

void ClientCell::load(const EntityStates& predicted, const EntityStates& rest) {
  cell_.store.clear();
  for (auto [id, state] : predicted) {
    if (const EntityState* more = find_in(rest, id)) {
      more->values.each([&values = state.values](TypeIndex component, ByteView bytes) {
        if (!values.find(component)) values.set(component, bytes);
      });
    }
    insert(id, state);
  }
  for (const auto& [id, state] : rest) {
    if (state.role == Role::local) insert(id, state);
  }
}

std::optional<Bytes> ClientCell::bytes_of(EntityId id, const ValueType& type) const {
  const auto location = cell_.store.find(id);
  const auto component = plan_.components.find(type);
  const Column* column =
      location && component ? cell_.store.table(location->table).rows().find(*component) : nullptr;
  if (column == nullptr) return std::nullopt;
  const ByteView bytes = encoded_value(*column, location->row);
  return Bytes{bytes.begin(), bytes.end()};
}

std::vector<EntityId> ClientCell::ids() const {
  std::vector<EntityId> ids;
  for (const auto& table : cell_.store.tables())
    std::ranges::copy(table->rows().ids(), std::back_inserter(ids));
  return ids;
}

EntityState ClientCell::state_of(const client_side::Replica& replica,
                                 const client_side::ReplicaEntity& entity) const {
  const bool is_steered = (entity.parts & replica.parts_of(detail::value_type<InputTiming>)) != 0;
  EntityState state{is_steered ? Role::steered : Role::owned};
  (predicted_ & replicated_).each([&](TypeIndex component) {
    if (const auto bytes = replica.bytes_of(entity, *plan_.components[component].type))
      state.values.set(component, *bytes);
  });
  if (entity.space && (is_steered || state.values.find(position_component)))
    state.values.set(in_space_component, encode(InSpace{entity.space}));
  if (!space_in(state)) state.values.erase(in_space_component);
  return state;
}

void ClientCell::replace_ghosts(const client_side::Replica& replica) {
  std::vector<const client_side::ReplicaEntity*> seen;
  std::uint64_t hash = 0;
  // At least half of them are then kinds that no entity has any more.
  if (ghost_kinds_.size() > (2 * replica.by_id().size()) + 64) ghost_kinds_.clear();
  for (const auto& [id, entity] : replica.by_id()) prefetch_memory(entity);
  for (const auto& [id, entity] : replica.by_id()) {
    const auto [kind, is_new] = ghost_kinds_.try_emplace(entity->parts);
    auto& [all, carried] = kind->second;
    if (is_new) {
      replicated_.each([&, parts = entity->parts](TypeIndex component) {
        if ((replica.parts_of(*plan_.components[component].type) & parts) != 0) all.add(component);
      });
      if (space_) all.add(in_space_component);
      if (!all.has(tag_)) carried = plan_.role_of(all).ghosted;
    }
    if (carried.empty()) continue;
    seen.push_back(entity);
    hash += combine(id, entity->tick);
  }
  const Geometry geometry{plan_.world.dimensions, replica.wrap()};
  if (std::exchange(ghosts_hash_, hash) == hash && !geometry.wraps()) return;

  Position viewpoint;
  for (const auto& table : cell_.store.tables()) {
    if (table->size() != 0 && table->components().has_all({position_component, avatar_component}))
      viewpoint = positions_of(table->rows()).front();
  }
  std::map<protocol::PartMask, GhostBatch> batches;
  for (const client_side::ReplicaEntity* entity : seen) {
    const auto& [all, carried] = ghost_kinds_.at(entity->parts);
    Rows& rows = batches.try_emplace(entity->parts, GhostBatch{all, Rows{plan_.components, carried}})
                     .first->second.rows;
    rows.begin_row(entity->id);
    carried.each([&](TypeIndex component) {
      append_value(rows.column(component),
                   component == in_space_component
                       ? encode(InSpace{space_})
                       : *replica.bytes_of(*entity, *plan_.components[component].type));
    });
    Position& position = rows.column(position_component).as<Position>().back();
    position = geometry.beside(position, viewpoint);
  }
  cell_.ghosts.remove_if([](std::uint64_t) { return true; });
  for (auto& [parts, batch] : batches) cell_.ghosts.replace({parts, 0}, std::move(batch));
}

void ClientCell::follow_unpredicted(const client_side::Replica& replica) {
  EntityStates others = rest();
  for (auto& [id, state] : others) {
    const client_side::ReplicaEntity* entity = replica.find(id);
    if (entity == nullptr) continue;
    EncodedComponents& values = state.values;
    followed_.each([&](TypeIndex component) {
      values.erase(component);
      if (const auto bytes = replica.bytes_of(*entity, *plan_.components[component].type))
        values.set(component, *bytes);
    });
  }
  load(predicted(), others);
}

void ClientCell::enter_space(EntityId space) {
  space_ = space;
  ghost_kinds_.clear();
  ghosts_hash_ = 0;
  cell_.ghosts.remove_if([](std::uint64_t) { return true; });
  EntityStates others = rest();
  std::erase_if(others, [&](const auto& entry) {
    const EntityState& state = entry.second;
    return state.role == Role::local && state.values.find(position_component) && space_in(state) != space;
  });
  load(predicted(), others);
}

void ClientCell::follow(const client_side::Replica& replica) {
  if (replica.space() != space_) enter_space(replica.space());
  if (!plan_.space.views.empty()) replace_ghosts(replica);
  if (!followed_.empty()) follow_unpredicted(replica);
}

void ClientCell::step(std::uint64_t tick, const Bytes& controls, bool is_replay, OnMessage on_message) {
  is_replaying_ = is_replay;
  for (const auto& table : cell_.store.tables()) {
    if (!table->components().has_all({tag_, avatar_component, controls_})) continue;
    for (std::uint32_t row = 0; row < table->size(); ++row) {
      Column& column = table->write(controls_, row, row + 1);
      ByteReader in{controls};
      column.type().decode(in, column.at(row), 1);
    }
  }
  environment_.begin_tick(tick);
  index_phase(cell_);
  run_phase(cell_);
  // What a shared system spawns is the server's business, unless it is predicted.
  each_task(cell_, [&](Task& task) {
    for (Rows& rows : task.spawns.groups()) {
      if (task.run.system().is_shared && !rows.components().has(tag_)) rows.clear();
    }
  });
  if (!cell_.failures.empty()) raise(cell_.failures.front(), tick);
  commit_phase(cell_, {}, false);
  cell_.despawned.clear();
  cell_.spawned_into.clear();
  cell_.address_changes.clear();
  std::exchange(cell_.outbox, {}).now.each([&](ChannelIndex channel, const MessageRef& message) {
    on_message(*plan_.channels[channel].channel.type, message);
  });
}

}  // namespace shardless::shooter
