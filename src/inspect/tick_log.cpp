#include "inspect/tick_log.hpp"

#include "world/crew.hpp"

namespace shardless::inspect {

void TickLog::add(const World& world, double seconds, bool has_overrun) {
  // A recovery runs ticks again.
  while (!recent.empty() && recent.back().tick >= world.tick()) recent.pop_back();
  if (recent.size() == max_recent) recent.pop_front();
  recent.push_back({world.tick(), seconds, world.statistics()});
  add_statistics(totals, world.statistics());
  ++ticks;
  overruns += has_overrun ? 1 : 0;
  total_seconds += seconds;
  for (std::size_t bucket = 0; bucket < buckets.size(); ++bucket)
    buckets[bucket] += seconds <= bucket_limits[bucket] ? 1 : 0;
}

}  // namespace shardless::inspect
