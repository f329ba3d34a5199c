#include "inspector/monitoring/fault_history.hpp"

#include "inspector/api/json_object.hpp"

#include <algorithm>

namespace shardless::inspector {
namespace {

using FaultEntry = FaultHistory::Entry;

void list_fault(std::vector<FaultEntry>& recent, const Fault& fault, std::uint64_t tick) {
  auto entry = std::ranges::find(recent, fault, &FaultEntry::fault);
  if (entry != recent.end()) {
    entry->last_tick = tick;
    ++entry->count;
    return;
  }
  if (recent.size() == FaultHistory::max_recent) {
    entry = std::ranges::min_element(recent, {}, &FaultEntry::last_tick);
    // Faults that come in every tick would otherwise push each other out, and each count as the first.
    if (entry->last_tick == tick) return;
    recent.erase(entry);
  }
  recent.push_back({fault, tick, tick});
}

JsonObject fault_json(const FaultEntry* entry) {
  const auto& [entity, system, problem, user, cost] = entry->fault;
  constexpr std::array costs{"tick", "set_aside", "message", "system", "action"};
  return JsonObject{}
      .add("system", system)
      .add("entity", entity ? std::optional{entity} : std::nullopt)
      .add("user", user != UserId{} ? std::optional{std::to_string(user.value)} : std::nullopt)
      .add("problem", problem)
      .add("cost", costs.at(static_cast<std::size_t>(cost)))
      .add("cost_in_words", to_string(cost))
      .add("first_tick", entry->first_tick)
      .add("last_tick", entry->last_tick)
      .add("count", entry->count);
}

}  // namespace

void FaultHistory::add(const Frame& frame) {
  for (const Fault& fault : frame.faults) {
    SystemFaults& system = systems_[fault.system];
    ++system.count;
    list_fault(system.recent, fault, frame.tick);
  }
  total_ += frame.faults.size();
  for (const auto& [type, count] : frame.dropped) dropped_[type] += count;
}

std::string FaultHistory::json(std::uint64_t tick) const {
  std::vector<const Entry*> entries;
  for (const auto& [name, system] : systems_) {
    for (const Entry& entry : system.recent) entries.push_back(&entry);
  }
  std::ranges::stable_sort(entries, std::greater{}, &Entry::last_tick);
  const auto system_json = [](const auto& system) {
    return JsonObject{}.add("name", system.first).add("count", system.second.count);
  };
  const auto dropped_json = [](const auto& type) {
    return JsonObject{}.add("type", type.first).add("count", type.second);
  };
  return JsonObject{}
      .add("tick", tick)
      .add("recent", json_array(entries, fault_json))
      .add("systems", json_array(systems_, system_json))
      .add("dropped", json_array(dropped_, dropped_json))
      .json();
}

}  // namespace shardless::inspector
