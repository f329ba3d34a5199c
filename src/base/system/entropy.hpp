#pragma once

#include <cstdint>
#include <random>

namespace shardless {

/// Differs from run to run, so it may name a process but nothing in a world. It is never 0.
inline std::uint64_t unique_id() {
  std::random_device entropy;
  return std::uniform_int_distribution<std::uint64_t>{1}(entropy);
}

}  // namespace shardless
