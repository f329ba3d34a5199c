#include "shooter/hit_history.hpp"

#include "space/domain.hpp"

#include <algorithm>

namespace shardless::shooter {
namespace {

Orientation turned_towards(const Orientation& from, const Orientation& to, float share) {
  const Vec4 start{from.xyz, from.w};
  const Vec4 end{to.xyz, to.w};
  const Vec4 mixed = normalize((start * (1 - share)) + (end * std::copysign(share, dot(start, end))));
  return {Vec3{mixed}, mixed.w};
}

void extend(HitHistory::Stretch& stretch, const HitHistory::Change& change, const Geometry& geometry) {
  if (stretch.changes.empty()) {
    stretch.swept = {change.pose.position, change.pose.position};
    stretch.size = 0;
  }
  const Position place = geometry.beside(change.pose.position, stretch.swept.min);
  include(stretch.swept, {place, place});
  stretch.size = std::max(stretch.size, size_of(change.pose.shape));
  stretch.changes.push_back(change);
}

}  // namespace

void HitHistory::enter(EntityId new_space) {
  if (std::exchange(space, new_space) == new_space) return;
  recent = older = {};
  fast_until = 0;
}

void HitHistory::add(const Change& change, std::uint64_t oldest, const Geometry& geometry) {
  if (empty()) {
    recent_since = change.tick;
  } else if (recent_since <= oldest || recent_since > change.tick) {
    // Only an edit puts it in the future, where it would keep the stretch growing.
    std::swap(older, recent);
    recent.changes.clear();
    recent_since = latest.tick;
    extend(recent, latest, geometry);
  }
  extend(recent, latest = change, geometry);
}

bool HitHistory::is_passed_by(const Shot& shot, const Geometry& geometry) const {
  return geometry.passes(shot, recent.swept, recent.size) ||
         (!older.changes.empty() && geometry.passes(shot, older.swept, older.size));
}

bool HitHistory::was_beyond(std::uint64_t oldest, std::uint64_t now, double reach, double reach_per_tick,
                            const Geometry& geometry) const {
  const auto distance_to = [&](const Change& change) {
    return geometry.distance_between(change.pose.position, latest.pose.position);
  };
  const auto is_beyond = [&](const Change& change, const Change& next) {
    if (next.tick <= oldest || change.pose.shape.groups == 0) return false;
    const auto least_lag = static_cast<double>(now + 1 - next.tick);
    return std::max(distance_to(change), distance_to(next)) + size_of(change.pose.shape) >
           reach + (reach_per_tick * least_lag);
  };
  return std::ranges::adjacent_find(recent.changes, is_beyond) != recent.changes.end() ||
         std::ranges::adjacent_find(older.changes, is_beyond) != older.changes.end();
}

std::optional<Pose> HitHistory::at(std::uint64_t tick, double share, const Geometry& geometry) const {
  if (!empty() && tick >= latest.tick) return latest.pose;
  const std::vector<Change>& changes = (tick >= recent_since ? recent : older).changes;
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
