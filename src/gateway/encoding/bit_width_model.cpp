#include "gateway/encoding/bit_width_model.hpp"

#include <numeric>

namespace shardless::gateway {

BitWidthModel::BitWidthModel(const protocol::PartLayout& layout, protocol::PartMask parts) {
  protocol::each_part(parts, [&](unsigned index) {
    const protocol::PartLayout::Part& part = layout.parts[index];
    for (std::size_t place = 0; place < part.leaves.size(); ++place) {
      Leaf& leaf = leaves_.emplace_back(Leaf{static_cast<std::uint16_t>(part.component),
                                             static_cast<std::uint16_t>(part.leaves[place]),
                                             static_cast<std::uint8_t>(index)});
      const protocol::Quantiser* quantiser = layout.leaf(part, place).quantiser();
      if (quantiser == nullptr) continue;
      leaf.word_bits = static_cast<std::uint8_t>(quantiser->bits());
      leaf.has_deltas = quantiser->has_deltas();
      if (!quantiser->has_length()) leaf.alone = leaf.word_bits;
    }
  });
  if (leaves_.size() > max_leaves) leaves_ = std::vector<Leaf>{};
  counts_.resize(leaves_.size());
}

std::uint8_t BitWidthModel::cheapest_width(const Counts& counts) {
  const std::uint64_t all = std::reduce(counts.begin(), counts.end());
  std::uint64_t too_wide = all;
  std::pair<std::uint64_t, std::uint8_t> cheapest{UINT64_MAX, 0};
  for (std::uint8_t width = 0; width < unfixed; ++width) {
    too_wide -= counts[width];
    cheapest = std::min(cheapest, {(all * width) + (too_wide * cost_of_own_run), width});
  }
  return cheapest.second;
}

void BitWidthModel::revise() {
  constexpr std::uint32_t memory = 512;
  if (noted_ < revise_at_) return;
  noted_ = 0;
  revise_at_ = std::min(2 * revise_at_, memory);
  std::ranges::transform(counts_, widths_.begin(), cheapest_width);
  bits_ = std::accumulate(widths_.begin(), widths_.end(), 0U);
  if (bits_ > max_bits) bits_ = 0;
  for (Counts& counts : counts_) {
    for (std::uint32_t& count : counts) count /= 2;
  }
}

}  // namespace shardless::gateway
