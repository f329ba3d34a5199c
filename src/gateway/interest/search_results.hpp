#pragma once

#include "gateway/entity_cache.hpp"

namespace shardless::gateway {

/// What searches have found, each once, and without those that were known before.
class SearchResults {
 public:
  /// Forgets all. There are so many slots, and one more may stand for none.
  void begin(SlotIndex slots) {
    if (round_ == UINT32_MAX) std::ranges::fill(known_in_, round_ = 0);
    ++round_;
    known_in_.resize(slots + 1);
    found_.clear();
  }

  bool is_known(SlotIndex slot) const { return known_in_[slot] == round_; }
  void set_known(SlotIndex slot) { known_in_[slot] = round_; }
  void add(SlotIndex slot) {
    if (std::exchange(known_in_[slot], round_) != round_) found_.push_back(slot);
  }
  std::span<const SlotIndex> found() const { return found_; }

 private:
  /// By slot.
  std::vector<std::uint32_t> known_in_;
  std::uint32_t round_ = 0;
  std::vector<SlotIndex> found_;
};

}  // namespace shardless::gateway
