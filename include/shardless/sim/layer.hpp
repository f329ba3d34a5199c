#pragma once

#include <shardless/detail/cell/system.hpp>

namespace shardless {

inline constexpr std::size_t max_layers = 16;
inline constexpr std::uint32_t max_layer_period = 1U << 20U;

/// Only the first two can change the result.
struct LayerOptions {
  /// It runs in ticks 1, 1 + every, and so on. A run reads the world as it is at the start of its tick, and
  /// all that it does shows at the start of the next run's.
  std::uint32_t every = 1;
  /// In place of `WorldOptions::reach`.
  std::optional<double> reach{};
  /// Beside those of `RunOptions::threads`.
  int threads = 1;
  /// How many of the world's workers run this layer's cells and no others, if that leaves one for the rest.
  int workers = 0;
};

namespace detail {

struct LayerDefinition {
  std::string name;
  LayerOptions options;
  /// Beyond what its systems' signatures show.
  std::vector<const ValueType*> writes{};
};

}  // namespace detail
}  // namespace shardless
