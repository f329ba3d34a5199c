#include "persistence/storage/retention.hpp"

#include <algorithm>
#include <utility>

namespace shardless::persistence {

ExpiredHistory find_expired(std::span<const Snapshot> snapshots, const KeepOptions& options) {
  const auto hour_of = [&](std::size_t index) { return snapshots[index].manifest.saved_at / 3600; };
  ExpiredHistory expired;
  std::size_t hours = 0;
  for (std::size_t index = snapshots.size(); index-- > 0;) {
    const bool begins_hour = index == 0 || hour_of(index - 1) != hour_of(index);
    hours += begins_hour ? 1 : 0;
    if (index + options.snapshots >= snapshots.size() ||
        (begins_hour && std::cmp_less_equal(hours, options.hours))) {
      expired.journal_up_to = snapshots[index].manifest.tick;
    } else {
      expired.snapshots.push_back(snapshots[index].id);
    }
  }
  std::ranges::reverse(expired.snapshots);
  return expired;
}

}  // namespace shardless::persistence
