#include "world/state_hash.hpp"
#include "world/world_state.hpp"

#include <algorithm>

namespace shardless {
namespace {

constexpr std::string_view absent = "absent";

std::string text_at(const std::vector<FieldText>& fields, const std::string& path) {
  const auto found = std::ranges::find(fields, path, &FieldText::path);
  if (found == fields.end()) return std::string{absent};
  return found->text.empty() ? "present" : found->text;
}

World::Difference compare_entity(const World& here, const World& there, EntityId id) {
  if (here.alive(id) != there.alive(id)) {
    const auto state = [&](const World& world) { return std::string{world.alive(id) ? "alive" : absent}; };
    return {id, "existence", state(here), state(there)};
  }
  const std::vector<FieldText> ours = here.fields(id);
  const std::vector<FieldText> theirs = there.fields(id);
  for (const auto* fields : {&ours, &theirs}) {
    for (const FieldText& field : *fields) {
      World::Difference difference{id, field.path, text_at(ours, field.path), text_at(theirs, field.path)};
      if (difference.here != difference.there) return difference;
    }
  }
  return {.entity = id};
}

}  // namespace

std::optional<World::Difference> World::first_difference(const World& other) const {
  const auto hash_entities = [](const State& state) {
    std::vector<std::pair<EntityId, std::uint64_t>> entities;
    state.each_table([&](const Table& table) {
      const auto hashes = hash_rows(state.plan.components, table.rows());
      for (std::uint32_t row = 0; row < table.size(); ++row)
        entities.emplace_back(table.rows().ids()[row], hashes[row]);
    });
    std::ranges::sort(entities);
    return entities;
  };
  const auto ours = hash_entities(*state_);
  const auto theirs = hash_entities(*other.state_);
  const auto [here, there] = std::ranges::mismatch(ours, theirs);
  if (here == ours.end() && there == theirs.end()) return std::nullopt;
  const bool ours_first = there == theirs.end() || (here != ours.end() && here->first < there->first);
  return compare_entity(*this, other, ours_first ? here->first : there->first);
}

}  // namespace shardless
