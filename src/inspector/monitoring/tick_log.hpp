#pragma once

#include <shardless/world/world.hpp>

#include <deque>

namespace shardless::inspector {

/// The last ticks in detail, and totals of all that this process has led.
struct TickLog {
  static constexpr std::size_t max_recent = 600;
  /// The upper bounds of the histogram, in seconds.
  static constexpr std::array bucket_limits{0.0005, 0.001, 0.002, 0.004, 0.008, 0.0125, 0.0167, 0.025,
                                            0.0334, 0.05,  0.1,   0.25,  0.5,   1.0,    5.0};

  struct Entry {
    std::uint64_t tick;
    double seconds;
    TickStatistics statistics;
  };

  void add(const World& world, double seconds, bool has_overrun);
  /// A recovery has taken the later ones back.
  void forget_after(std::uint64_t tick);

  /// In order of tick.
  std::deque<Entry> recent;
  TickStatistics totals;
  std::uint64_t ticks = 0;
  std::uint64_t overruns = 0;
  double total_seconds = 0;
  /// How many ticks took at most each limit.
  std::array<std::uint64_t, bucket_limits.size()> buckets{};
};

}  // namespace shardless::inspector
