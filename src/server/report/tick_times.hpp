#pragma once

#include <cstdint>
#include <vector>

#include "server/steady_clock.hpp"

namespace shardless::server {

/// The durations of any number of ticks, in constant memory. All results are 0 before the first tick.
class TickTimes {
 public:
  TickTimes();

  void add(Milliseconds time);

  std::uint64_t count() const { return count_; }
  double total_ms() const { return total_ms_; }
  double mean_ms() const;
  /// The time that this fraction of the ticks did not exceed, to within 0.5% between 100 ns and an hour.
  double quantile_ms(double fraction) const;

 private:
  std::vector<std::uint64_t> buckets_;
  std::uint64_t count_ = 0;
  double total_ms_ = 0;
};

}  // namespace shardless::server
