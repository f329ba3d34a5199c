#pragma once

#include "gateway/interest/search_results.hpp"

namespace shardless::gateway {

/// Finds the slots that have a value, among those that are seen from one space.
class SlotsByValue {
 public:
  void clear() {
    in_one_space_.clear();
    in_all_spaces_.clear();
  }
  void add(const EntityCache& entities, SlotIndex slot, std::uint64_t value) {
    (entities.is_in_all_spaces(slot) ? in_all_spaces_ : in_one_space_)
        .emplace_back(key_of(entities.space_of(slot), value), slot);
  }
  /// After the last `add`.
  void sort() {
    for (Entries* entries : {&in_one_space_, &in_all_spaces_}) {
      if (!std::ranges::is_sorted(*entries)) std::ranges::sort(*entries);
    }
  }

  /// It may add others too.
  void find(EntityId space, std::uint64_t value, SearchResults& found) const {
    find(in_one_space_, key_of(space, value), found);
    find(in_all_spaces_, value, found);
  }

 private:
  using Entries = std::vector<std::pair<std::uint64_t, SlotIndex>>;

  static std::uint64_t key_of(EntityId space, std::uint64_t value) {
    return space ? combine(space.value, value) : value;
  }
  static void find(const Entries& entries, std::uint64_t key, SearchResults& found) {
    for (const auto& [same, slot] : std::ranges::equal_range(entries, key, {}, &Entries::value_type::first))
      found.add(slot);
  }

  Entries in_one_space_;
  Entries in_all_spaces_;
};

}  // namespace shardless::gateway
