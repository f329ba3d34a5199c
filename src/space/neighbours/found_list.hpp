#pragma once

#include "base/scratch.hpp"
#include "space/neighbours/kernels.hpp"

#include <algorithm>

namespace shardless {

using detail::Neighbour;

/// The memory for what a search finds. The third offset means nothing in two dimensions.
class FoundList : public detail::NeighbourColumns {
 public:
  /// Returns the first column, with room for `more`.
  std::uint32_t* make_room(std::size_t more) {
    if (count + more + column_padding > stride) [[unlikely]]
      grow(count + more);
    return memory_.data();
  }

  Neighbour operator[](std::size_t index) const {
    return {entry(index), {offset(0, index), offset(1, index), offset(2, index)}};
  }
  void set(std::size_t index, const Neighbour& neighbour) {
    memory_.data()[index] = neighbour.entry;
    for (std::size_t axis = 0; axis < 3; ++axis)
      memory_.data()[((axis + 1) * stride) + index] = std::bit_cast<std::uint32_t>(neighbour.offset[axis]);
  }

  /// Of those from `first` on, keeps the ones for which `keep(neighbour)` is true.
  void keep_if(std::uint32_t first, const auto& keep) {
    std::uint32_t kept = first;
    for (std::uint32_t index = first; index < count; ++index) {
      const Neighbour neighbour = (*this)[index];
      set(kept, neighbour);
      kept += keep(neighbour) ? 1 : 0;
    }
    count = kept;
  }

 private:
  static constexpr std::size_t columns = 4;

  [[gnu::noinline]] void grow(std::size_t size) {
    const std::size_t wider = stride_for(2 * size);
    Scratch<std::uint32_t> fresh;
    std::ranges::fill(fresh.take(columns * wider), 0);
    for (std::size_t column = 0; column < columns && count != 0; ++column)
      std::copy_n(words + (column * stride), count, fresh.data() + (column * wider));
    memory_ = std::move(fresh);
    words = memory_.data();
    stride = wider;
  }

  Scratch<std::uint32_t> memory_;
};

}  // namespace shardless
