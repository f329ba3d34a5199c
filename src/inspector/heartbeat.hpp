#pragma once

#include <string>

namespace shardless::inspector {

/// What the thread that steps a cluster's world publishes between ticks, a few times in a second. A lease is
/// renewed by another thread, and so goes on through a hang.
struct Heartbeat {
  /// Of its process.
  std::string label{};
  /// The world is stuck if no other comes in this time. 0: it is closing.
  double seconds = 0;

  static void describe(auto& field) {
    field("label", &Heartbeat::label);
    field("seconds", &Heartbeat::seconds);
  }
};

}  // namespace shardless::inspector
