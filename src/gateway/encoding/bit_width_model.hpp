#pragma once

#include "gateway/tracked_value.hpp"
#include "protocol/format/part_layout.hpp"

namespace shardless::gateway {

/// Learns the bit widths that suit most updates of some parts, for clients that are equally far behind.
/// Updates with the same widths make one run, which saves more than their spare bits cost.
class BitWidthModel {
 public:
  static constexpr std::size_t max_leaves = 64;
  static constexpr unsigned max_bits = 512;
  /// By leaf, how many of its lowest bits are sent.
  using Widths = std::array<std::uint8_t, max_leaves>;

  struct Leaf {
    /// The least width that tells a client with that base the value.
    std::uint8_t width_needed(const TrackedValue& tracked, FrameNumber base) const {
      if (tracked.changed() <= base) return 0;
      const unsigned width = has_deltas ? tracked.width_since(base) : 0;
      return width != 0 && width < word_bits ? static_cast<std::uint8_t>(width) : alone;
    }

    std::uint16_t component = 0;
    /// Among those of the component.
    std::uint16_t index = 0;
    std::uint8_t part = 0;
    std::uint8_t word_bits = 0;
    std::uint8_t alone = unfixed;
    bool has_deltas = false;
  };

  BitWidthModel(const protocol::PartLayout& layout, protocol::PartMask parts);

  /// None if the parts have too many.
  std::span<const Leaf> leaves() const { return leaves_; }
  const Widths& widths() const { return widths_; }
  /// Their sum. It is 0 while none have been chosen.
  unsigned bits() const { return bits_; }

  /// Counts an update, and returns whether it is best sent with these widths.
  bool note(const Widths& needed_widths) {
    unsigned needed = 0;
    bool fits = true;
    for (std::size_t leaf = 0; leaf < leaves_.size(); ++leaf) {
      ++counts_[leaf][needed_widths[leaf]];
      needed += needed_widths[leaf];
      fits &= needed_widths[leaf] <= widths_[leaf];
    }
    ++noted_;
    return fits && bits_ != 0 && bits_ <= needed + cost_of_own_run;
  }
  /// May choose other widths.
  void revise();

 private:
  /// The needed width of a value that has no fixed size.
  static constexpr std::uint8_t unfixed = 65;
  /// About its header and the handle, in bits.
  static constexpr unsigned cost_of_own_run = 48;
  using Counts = std::array<std::uint32_t, unfixed + 1>;

  static std::uint8_t cheapest_width(const Counts& counts);

  std::vector<Leaf> leaves_;
  /// By leaf and needed width. Old ones fade.
  std::vector<Counts> counts_;
  std::uint32_t noted_ = 0;
  std::uint32_t revise_at_ = 4;
  Widths widths_{};
  unsigned bits_ = 0;
};

}  // namespace shardless::gateway
