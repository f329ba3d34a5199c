#pragma once

#include <limits>

namespace shardless {

/// The values that a flag accepts, both ends included.
template <class Number>
struct Limits {
  Number min = std::numeric_limits<Number>::lowest();
  Number max = std::numeric_limits<Number>::max();
};

}  // namespace shardless
