#include "client/prediction/timeline.hpp"

#include <fmt/format.h>

namespace shardless::shooter {
namespace {

bool is_ours(const client_side::Replica& replica, const client_side::ReplicaEntity* entity) {
  return entity != nullptr && (entity->parts & replica.parts_of(detail::value_type<Predicted>)) != 0;
}

bool is_same_kind(const EntityState& left, const EntityState& right) {
  return left.role == right.role && left.values.components() == right.values.components();
}

}  // namespace

Timeline::Timeline(ClientCell& cell, const client_side::Replica& replica)
    : cell_(&cell), history_{{replica.tick()}} {
  compare(replica, 0);
  cell.load(latest(), cell.rest());
}

void Timeline::advance(Bytes controls, ClientCell::OnMessage on_message) {
  const std::uint64_t next = tick() + 1;
  cell_->step(next, controls, false, on_message);
  history_.push_back({next, std::move(controls), cell_->predicted()});
}

void Timeline::check_next(const Bytes& controls) {
  const EntityStates rest = cell_->rest();
  const auto run_next = [&] {
    cell_->step(tick() + 1, controls, true, [](const ValueType&, const MessageRef&) {});
    EntityStates outcome = cell_->predicted();
    cell_->load(latest(), rest);
    return outcome;
  };
  const EntityStates first = run_next();
  const EntityStates second = run_next();
  for (const EntityStates* states : {&first, &second}) {
    for (const auto& [id, state] : *states) {
      const std::string difference =
          describe_difference(cell_->components(), find_in(second, id), find_in(first, id));
      if (!difference.empty())
        throw UsageError(
            fmt::format("tick {} goes otherwise after a rollback, so a shared system keeps state outside its "
                        "components; of entity {}, {}",
                        tick() + 1, to_string(id), difference));
    }
  }
}

bool Timeline::apply(TickState& at_tick, EntityId id, const std::optional<EntityState>& server_state) {
  if (!server_state) return at_tick.state.erase(id) != 0;
  const EntityState* own = find_in(at_tick.state, id);
  if (own != nullptr && *own == *server_state) return false;
  at_tick.state[id] = *server_state;
  return true;
}

void Timeline::learn(TickState& at_tick, EntityId id, std::optional<EntityState> server_state,
                     bool is_correction, Comparison& comparison) const {
  const EntityState* own = find_in(at_tick.state, id);
  const bool differs = own != nullptr && server_state
                           ? own->role == server_state->role && *own != *server_state
                           : (own != nullptr) != server_state.has_value();
  if (differs && is_correction && (!comparison.correction || at_tick.tick < comparison.correction->tick))
    comparison.correction = {
        at_tick.tick, id,
        describe_difference(cell_->components(), server_state ? &*server_state : nullptr, own)};
  if (apply(at_tick, id, server_state))
    comparison.from = std::min(comparison.from.value_or(at_tick.tick), at_tick.tick);
  at_tick.server_states[id] = std::move(server_state);
}

Timeline::Comparison Timeline::compare(const client_side::Replica& replica, std::uint64_t silence) {
  Comparison comparison;
  std::vector<EntityId> newcomers;
  const std::uint64_t at_rest = replica.tick() - std::min(replica.tick(), silence);
  const protocol::PartMask tag = replica.parts_of(detail::value_type<Predicted>);
  for (const auto& [key, entity] : replica.by_id()) {
    if ((entity->parts & tag) == 0) continue;
    const auto [compared, is_new] = compared_.try_emplace(entity->id);
    const std::uint64_t tick = std::max(entity->tick, at_rest);
    if (!is_new && tick <= compared->second) continue;
    compared->second = tick;
    TickState& at_tick = state_at(tick);
    const bool is_unpredicted = is_new && !at_tick.state.contains(entity->id);
    if (is_unpredicted) newcomers.push_back(entity->id);
    learn(at_tick, entity->id, cell_->state_of(replica, *entity), !is_unpredicted, comparison);
  }
  std::ranges::sort(newcomers);
  compare_absent(replica, std::move(newcomers), comparison);
  return comparison;
}

void Timeline::compare_absent(const client_side::Replica& replica, std::vector<EntityId> newcomers,
                              Comparison& comparison) {
  // A tick's state can take several packets, so a spawn gets this long to arrive.
  constexpr std::uint64_t spawn_grace_ticks = 3;
  TickState& heard = state_at(replica.tick());
  const EntityStates& earlier = state_at(heard.tick - std::min(heard.tick, spawn_grace_ticks)).state;
  std::vector<EntityId> absent;
  for (const auto& [id, state] : heard.state) {
    if (!is_ours(replica, replica.find(id))) absent.push_back(id);
  }
  for (const EntityId id : absent) {
    if (!compared_.contains(id)) {
      const auto match = std::ranges::find_if(newcomers, [&](EntityId newcomer) {
        return is_same_kind(heard.state.at(id), cell_->state_of(replica, *replica.find(newcomer)));
      });
      if (match == newcomers.end() && !earlier.contains(id)) continue;
      if (match != newcomers.end()) {
        comparison.renamed.emplace_back(id, *match);
        newcomers.erase(match);
      }
    }
    learn(heard, id, std::nullopt, replica.find(id) == nullptr, comparison);
  }
  std::erase_if(compared_, [&](const auto& entry) {
    if (is_ours(replica, replica.find(entry.first))) return false;
    // A replay must not bring it back.
    heard.server_states[entry.first] = std::nullopt;
    return true;
  });
}

void Timeline::replay(std::uint64_t from, ClientCell::OnMessage on_message) {
  EntityStates rest = cell_->rest();
  cell_->load(state_at(from).state);
  for (std::uint64_t next = state_at(from).tick + 1; next <= tick(); ++next) {
    TickState& at_tick = state_at(next);
    cell_->step(next, at_tick.controls, true, on_message);
    at_tick.state = cell_->predicted();
    bool is_contradicted = false;
    for (const auto& [id, server_state] : at_tick.server_states)
      is_contradicted = apply(at_tick, id, server_state) || is_contradicted;
    if (is_contradicted) cell_->load(at_tick.state, cell_->rest());
  }
  // Only an entity that the replay has spawned has none from before.
  rest.merge(cell_->rest());
  cell_->load(latest(), rest);
}

void Timeline::forget_before(std::uint64_t tick) {
  while (history_.size() > 2 && history_.front().tick < tick) history_.pop_front();
}

}  // namespace shardless::shooter
