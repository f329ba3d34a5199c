#include "client/prediction/timeline.hpp"

#include <fmt/core.h>

namespace shardless::shooter {
namespace {

bool is_ours(const client_side::Replica& replica, const client_side::ReplicaEntity* copy) {
  return copy != nullptr && (copy->parts & replica.parts_of(detail::value_type<Predicted>)) != 0;
}

bool is_same_kind(const EntityState& left, const EntityState& right) {
  return left.role == right.role && left.values.components() == right.values.components();
}

}  // namespace

Timeline::Timeline(ClientCell& cell, const client_side::Replica& replica)
    : cell_(&cell), moments_{{replica.tick()}} {
  compare(replica, 0);
  cell.load(latest(), cell.rest());
}

void Timeline::advance(Bytes controls, ClientCell::OnMessage on_message) {
  const std::uint64_t next = tick() + 1;
  cell_->step(next, controls, false, on_message);
  moments_.push_back({next, std::move(controls), cell_->predicted()});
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
  for (const EntityStates* snapshot : {&first, &second}) {
    for (const auto& [id, state] : *snapshot) {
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

bool Timeline::apply(TickState& moment, EntityId id, const std::optional<EntityState>& fact) {
  if (!fact) return moment.state.erase(id) != 0;
  const EntityState* own = find_in(moment.state, id);
  if (own != nullptr && *own == *fact) return false;
  moment.state[id] = *fact;
  return true;
}

void Timeline::learn(TickState& moment, EntityId id, std::optional<EntityState> fact, bool is_correction,
                     Comparison& verdict) const {
  const EntityState* own = find_in(moment.state, id);
  const bool differs = own != nullptr && fact ? own->role == fact->role && *own != *fact
                                              : (own != nullptr) != fact.has_value();
  if (differs && is_correction && (!verdict.correction || moment.tick < verdict.correction->tick))
    verdict.correction = {moment.tick, id,
                          describe_difference(cell_->components(), fact ? &*fact : nullptr, own)};
  if (apply(moment, id, fact)) verdict.from = std::min(verdict.from.value_or(moment.tick), moment.tick);
  moment.facts[id] = std::move(fact);
}

Timeline::Comparison Timeline::compare(const client_side::Replica& replica, std::uint64_t silence) {
  Comparison verdict;
  std::vector<EntityId> newcomers;
  const std::uint64_t at_rest = replica.tick() - std::min(replica.tick(), silence);
  const protocol::PartMask tag = replica.parts_of(detail::value_type<Predicted>);
  for (const auto& [key, copy] : replica.copies()) {
    if ((copy->parts & tag) == 0) continue;
    const auto [compared, is_new] = compared_.try_emplace(copy->id);
    const std::uint64_t tick = std::max(copy->tick, at_rest);
    if (!is_new && tick <= compared->second) continue;
    compared->second = tick;
    TickState& moment = moment_of(tick);
    const bool is_unforeseen = is_new && !moment.state.contains(copy->id);
    if (is_unforeseen) newcomers.push_back(copy->id);
    learn(moment, copy->id, cell_->state_of(replica, *copy), !is_unforeseen, verdict);
  }
  std::ranges::sort(newcomers);
  compare_absent(replica, std::move(newcomers), verdict);
  return verdict;
}

void Timeline::compare_absent(const client_side::Replica& replica, std::vector<EntityId> newcomers,
                              Comparison& verdict) {
  // A tick's state can take several packets, so a spawn gets this long to arrive.
  constexpr std::uint64_t patience = 3;
  TickState& heard = moment_of(replica.tick());
  const EntityStates& earlier = moment_of(heard.tick - std::min(heard.tick, patience)).state;
  std::vector<EntityId> absent;
  for (const auto& [id, state] : heard.state) {
    if (!is_ours(replica, replica.find(id))) absent.push_back(id);
  }
  for (const EntityId id : absent) {
    if (!compared_.contains(id)) {
      const auto twin = std::ranges::find_if(newcomers, [&](EntityId newcomer) {
        return is_same_kind(heard.state.at(id), cell_->state_of(replica, *replica.find(newcomer)));
      });
      if (twin == newcomers.end() && !earlier.contains(id)) continue;
      if (twin != newcomers.end()) {
        verdict.renamed.emplace_back(id, *twin);
        newcomers.erase(twin);
      }
    }
    learn(heard, id, std::nullopt, replica.find(id) == nullptr, verdict);
  }
  std::erase_if(compared_, [&](const auto& entry) {
    if (is_ours(replica, replica.find(entry.first))) return false;
    // A replay must not bring it back.
    heard.facts[entry.first] = std::nullopt;
    return true;
  });
}

void Timeline::replay(std::uint64_t from, ClientCell::OnMessage on_message) {
  EntityStates rest = cell_->rest();
  cell_->load(moment_of(from).state);
  for (std::uint64_t next = moment_of(from).tick + 1; next <= tick(); ++next) {
    TickState& moment = moment_of(next);
    cell_->step(next, moment.controls, true, on_message);
    moment.state = cell_->predicted();
    bool is_contradicted = false;
    for (const auto& [id, fact] : moment.facts) is_contradicted = apply(moment, id, fact) || is_contradicted;
    if (is_contradicted) cell_->load(moment.state, cell_->rest());
  }
  // Only an entity that the replay has spawned has none from before.
  rest.merge(cell_->rest());
  cell_->load(latest(), rest);
}

void Timeline::forget_before(std::uint64_t tick) {
  while (moments_.size() > 2 && moments_.front().tick < tick) moments_.pop_front();
}

}  // namespace shardless::shooter
