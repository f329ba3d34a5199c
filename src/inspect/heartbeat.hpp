#pragma once

#include <cstdint>
#include <string>

namespace shardless::inspect {

/// What the thread that steps a cluster's world says between ticks, a few times in a second. A lease is
/// renewed by another thread, and so goes on through a hang.
struct Heartbeat {
  /// Of its process.
  std::string label{};
  /// Random, and new each time that the world is opened.
  std::uint64_t session = 0;
  std::uint64_t opening_tick = 0;
  std::uint64_t durable_tick = 0;
  /// The world is stuck if no other comes in this time. 0: it is closing.
  double seconds = 0;

  static void describe(auto& field) {
    field("label", &Heartbeat::label);
    field("session", &Heartbeat::session);
    field("opening_tick", &Heartbeat::opening_tick);
    field("durable_tick", &Heartbeat::durable_tick);
    field("seconds", &Heartbeat::seconds);
  }
};

}  // namespace shardless::inspect
