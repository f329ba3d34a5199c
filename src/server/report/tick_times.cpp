#include "server/report/tick_times.hpp"

#include <algorithm>
#include <cmath>

namespace shardless::server {
namespace {

constexpr double shortest_ms = 1e-4;
constexpr double longest_ms = 3.6e6;
constexpr double bucket_ratio = 1.005;

std::size_t bucket_of(double ms) {
  return static_cast<std::size_t>(
      std::lround(std::log(std::clamp(ms, shortest_ms, longest_ms) / shortest_ms) / std::log(bucket_ratio)));
}

}  // namespace

TickTimes::TickTimes() : buckets_(bucket_of(longest_ms) + 1) {}

void TickTimes::add(Milliseconds time) {
  ++buckets_[bucket_of(time.count())];
  ++count_;
  total_ms_ += time.count();
}

double TickTimes::mean_ms() const { return count_ == 0 ? 0 : total_ms_ / static_cast<double>(count_); }

double TickTimes::quantile_ms(double fraction) const {
  const double rank = std::max(1.0, fraction * static_cast<double>(count_));
  std::uint64_t seen = 0;
  for (std::size_t bucket = 0; bucket < buckets_.size(); ++bucket) {
    seen += buckets_[bucket];
    if (static_cast<double>(seen) >= rank) return shortest_ms * std::pow(bucket_ratio, bucket);
  }
  return 0;
}

}  // namespace shardless::server
