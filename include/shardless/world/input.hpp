#pragma once

#include <shardless/sim/edit.hpp>

namespace shardless {

inline constexpr std::size_t max_input_bytes = std::size_t{1} << 20U;
inline constexpr std::size_t max_queued_inputs = std::size_t{1} << 20U;

/// The only way into a running world. Within a tick, inputs apply by sender and then in the order given.
struct WorldInput {
  /// 0: the next tick.
  std::uint64_t tick = 0;
  std::uint64_t sender = 0;
  Bytes bytes{};

  static void describe(auto& field) {
    field("tick", &WorldInput::tick);
    field("sender", &WorldInput::sender);
    field("bytes", &WorldInput::bytes);
  }
};

}  // namespace shardless
