#include "cluster/coordinator/autoscaling.hpp"

namespace shardless::cluster {

std::optional<int> autoscaler_share(std::uint64_t autoscaler, const Observer::View& view) {
  const auto& announcement = view.announcement;
  if (!announcement || announcement->workers_wanted <= 0) return std::nullopt;
  std::map<std::uint64_t, int> limits;
  int assigned = 0;
  int left = std::min<int>(announcement->workers_wanted, max_workers);
  for (const auto& [label, member] : view.members) {
    const Presence& presence = member.first;
    if (presence.assigned_epoch != announcement->epoch && presence.id != announcement->coordinator) continue;
    ++assigned;
    // Each autoscaler runs at least one worker, and workers without an autoscaler stay.
    const auto [id, limit] = presence.autoscaler;
    if (id == 0 || limits.emplace(id, limit).second) --left;
  }
  if (assigned < announcement->workers || !limits.contains(autoscaler)) return std::nullopt;

  // The rest are distributed round-robin.
  int share = 1;
  for (int round = 2; left > 0 && round <= limits.at(autoscaler); ++round) {
    for (const auto& [id, limit] : limits) {
      if (round <= limit && left-- > 0 && id == autoscaler) ++share;
    }
  }
  return share;
}

}  // namespace shardless::cluster
