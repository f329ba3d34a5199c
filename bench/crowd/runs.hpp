#pragma once

#include "referee.hpp"

#include <shardless/gateway/statistics.hpp>

namespace crowd {

/// One in so many clients decodes all that it is sent.
inline constexpr std::size_t decoding_stride = 100;
/// After the last client has its avatar, so that it has its whole view too.
inline constexpr std::uint64_t settling = 90;

struct Setup {
  Scene scene;
  std::size_t clients = 2427;
  std::uint64_t ticks = 0;
  int threads = 1;
  /// Over UDP: keeps the world in a file, takes a snapshot, and has cells so full that some split.
  bool is_disturbed = false;
};

/// Over the measured ticks.
struct Measurement {
  GatewayStatistics before;
  GatewayStatistics after;
  double gateway_seconds = 0;
  /// Real in UDP, and simulated in memory.
  double seconds = 0;
  // Only over UDP.
  std::uint64_t ticks_on_time = 0;
  std::uint64_t bot_rounds = 0;
  std::vector<double> tick_ms{};
  std::size_t splits = 0;
  /// Only in memory.
  std::size_t gateway_bytes = 0;
};

Measurement run_in_memory(const Setup& setup, Referee& referee);
Measurement run_over_udp(const Setup& setup, Referee& referee);

}  // namespace crowd
