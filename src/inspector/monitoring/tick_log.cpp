#include "inspector/monitoring/tick_log.hpp"

#include "world/query/gauges.hpp"

namespace shardless::inspector {

void TickLog::forget_after(std::uint64_t tick) {
  while (!recent.empty() && recent.back().tick > tick) recent.pop_back();
}

void TickLog::add(const World& world, double seconds, bool has_overrun) {
  if (recent.size() == max_recent) recent.pop_front();
  recent.push_back({world.tick(), seconds, world.statistics()});
  add_statistics(totals, world.statistics());
  ++ticks;
  overruns += has_overrun ? 1 : 0;
  total_seconds += seconds;
  for (std::size_t bucket = 0; bucket < buckets.size(); ++bucket)
    buckets[bucket] += seconds <= bucket_limits[bucket] ? 1 : 0;
}

}  // namespace shardless::inspector
