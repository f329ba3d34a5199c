#pragma once

#include <cstdint>

namespace shardless {

/// Places in some order of points, from `first` to before `last`.
struct SlotRange {
  std::uint32_t first;
  std::uint32_t last;
};

}  // namespace shardless
