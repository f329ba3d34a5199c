#include "shooter/hit_history.hpp"

#include "space/domain.hpp"

namespace shardless::shooter {
namespace {

Orientation turned_towards(const Orientation& from, const Orientation& to, float share) {
  const Vec4 start{from.axis_part, from.real_part};
  const Vec4 end{to.axis_part, to.real_part};
  const Vec4 mixed = normalize((start * (1 - share)) + (end * std::copysign(share, dot(start, end))));
  return {Vec3{mixed}, mixed.w};
}

}  // namespace

void HitHistory::add(const Change& change, std::uint64_t oldest, const Geometry& geometry) {
  constexpr std::size_t forgotten_together = 8;
  changes.push_back(change);
  const bool forgets = changes.size() > forgotten_together && changes[forgotten_together].tick <= oldest;
  if (forgets) changes.erase(changes.begin(), changes.begin() + forgotten_together);
  const Position first = changes.front().pose.position;
  if (forgets || changes.size() == 1) {
    swept = {first, first};
    size = 0;
  }
  for (const Change& swept_over : std::span{changes}.last(forgets ? changes.size() : 1)) {
    const Position place = geometry.beside(swept_over.pose.position, first);
    include(swept, {place, place});
    size = std::max(size, size_of(swept_over.pose.shape));
  }
}

std::optional<Pose> HitHistory::at(std::uint64_t tick, double share, const Geometry& geometry) const {
  const auto next = std::ranges::upper_bound(changes, tick, {}, &Change::tick);
  if (next == changes.begin()) return std::nullopt;
  Pose pose = std::prev(next)->pose;
  if (next == changes.end() || next->tick != tick + 1 || next->is_jump) return pose;
  pose.position += share * (geometry.beside(next->pose.position, pose.position).xyz() - pose.position.xyz());
  if (pose.orientation != next->pose.orientation)
    pose.orientation = turned_towards(pose.orientation, next->pose.orientation, static_cast<float>(share));
  return pose;
}

}  // namespace shardless::shooter
