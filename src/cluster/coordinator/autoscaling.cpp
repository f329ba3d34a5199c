#include "cluster/coordinator/autoscaling.hpp"

namespace shardless::cluster {

std::optional<int> share_of(std::uint64_t autoscaler, const Observer::View& view) {
  const auto& heard = view.announcement;
  if (!heard || heard->workers_wanted <= 0) return std::nullopt;
  std::map<std::uint64_t, int> maxima;
  int seated = 0;
  int left = std::min<int>(heard->workers_wanted, max_workers);
  for (const auto& [label, member] : view.members) {
    const Presence& presence = member.first;
    if (presence.seated_epoch != heard->epoch && presence.id != heard->coordinator) continue;
    ++seated;
    // Each autoscaler keeps one, and the workers of none stay as they are.
    const auto [id, most] = presence.autoscaler;
    if (id == 0 || maxima.emplace(id, most).second) --left;
  }
  if (seated < heard->workers || !maxima.contains(autoscaler)) return std::nullopt;

  // The rest are dealt out in rounds.
  int share = 1;
  for (int round = 2; left > 0 && round <= maxima.at(autoscaler); ++round) {
    for (const auto& [id, most] : maxima) {
      if (round <= most && left-- > 0 && id == autoscaler) ++share;
    }
  }
  return share;
}

}  // namespace shardless::cluster
