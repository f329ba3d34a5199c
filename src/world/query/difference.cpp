#include "world/query/state_hash.hpp"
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

std::optional<World::Difference> compare_fields(EntityId id, const std::vector<FieldText>& ours,
                                                const std::vector<FieldText>& theirs) {
  for (const auto* fields : {&ours, &theirs}) {
    for (const FieldText& field : *fields) {
      World::Difference difference{id, field.path, text_at(ours, field.path), text_at(theirs, field.path)};
      if (difference.here != difference.there) return difference;
    }
  }
  return std::nullopt;
}

/// Globals and totals come first, and then messages.
using NonEntityKey = std::tuple<bool, std::string_view, EntityId, std::uint64_t>;

NonEntityKey key_of(const NonEntityState& state) {
  return {state.message != nullptr, state.name, state.sender,
          state.message != nullptr ? identity_of(*state.message->envelope) : 0};
}

std::vector<FieldText> non_entity_fields(const auto& world, const NonEntityKey& key) {
  std::vector<FieldText> fields;
  world.each_non_entity_state([&](const NonEntityState& state) {
    if (key_of(state) != key) return;
    const std::string name = (state.message != nullptr ? "the message " : "") + std::string{state.name};
    ByteWriter out;
    state.type->encode(out, state.value, 1);
    if (state.message != nullptr) encode_route(out, *state.message);
    ByteReader in{out.bytes()};
    fields = read_fields(state.type->shape(), in, name);
    if (state.message == nullptr) return;
    std::ranges::move(read_fields(shape_of<Envelope>(), in, name + "'s envelope"),
                      std::back_inserter(fields));
    if (state.message->area != nullptr)
      std::ranges::move(read_fields(shape_of<Area>(), in, name + "'s area"), std::back_inserter(fields));
  });
  return fields;
}

/// The lowest key that has another hash, or none, in the other list.
template <class Key>
std::optional<Key> first_mismatch(std::vector<std::pair<Key, std::uint64_t>> ours,
                                  std::vector<std::pair<Key, std::uint64_t>> theirs) {
  std::ranges::sort(ours);
  std::ranges::sort(theirs);
  const auto [here, there] = std::ranges::mismatch(ours, theirs);
  if (here == ours.end() && there == theirs.end()) return std::nullopt;
  const bool ours_first = there == theirs.end() || (here != ours.end() && here->first < there->first);
  return ours_first ? here->first : there->first;
}

std::optional<World::Difference> compare_non_entity_state(const auto& here, const auto& there) {
  const auto hash_all = [](const auto& world) {
    std::vector<std::pair<NonEntityKey, std::uint64_t>> hashes;
    world.each_non_entity_state(
        [&](const NonEntityState& state) { hashes.emplace_back(key_of(state), hash_of(state)); });
    return hashes;
  };
  const auto key = first_mismatch(hash_all(here), hash_all(there));
  if (!key) return std::nullopt;
  return compare_fields(std::get<EntityId>(*key), non_entity_fields(here, *key),
                        non_entity_fields(there, *key));
}

World::Difference compare_entity(const World& here, const World& there, EntityId id) {
  if (here.alive(id) != there.alive(id)) {
    const auto state = [&](const World& world) { return std::string{world.alive(id) ? "alive" : absent}; };
    return {id, "existence", state(here), state(there)};
  }
  return compare_fields(id, here.fields(id), there.fields(id)).value_or(World::Difference{.entity = id});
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
    return entities;
  };
  const auto entity = first_mismatch(hash_entities(*state_), hash_entities(*other.state_));
  return entity ? compare_entity(*this, other, *entity) : compare_non_entity_state(*state_, *other.state_);
}

}  // namespace shardless
