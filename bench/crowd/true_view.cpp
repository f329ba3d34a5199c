#include "true_view.hpp"

namespace crowd {
namespace {

/// Rounding two players to 1 cm changes their distance by up to 1.42 cm, and a comparison has two distances.
constexpr double rounding = 0.03;

Match match_within(double distance, double limit) {
  if (distance > limit + rounding) return Match::no;
  return distance < limit - rounding ? Match::yes : Match::maybe;
}

DVec2 shortest_way(DVec2 from, DVec2 to, double side) {
  const auto wrapped = [side](double way) {
    return std::abs(way) > side / 2 ? way - std::copysign(side, way) : way;
  };
  return {wrapped(to.x - from.x), wrapped(to.y - from.y)};
}

Match match_in_cone(DVec2 way, double heading, double range) {
  const Match in_range = match_within(length(way), range);
  if (in_range == Match::no) return Match::no;
  const double angle = std::abs(std::remainder(std::atan2(way.y, way.x) - heading, full_turn));
  return std::min(in_range, match_within(length(way) * angle, length(way) * cone_half_angle));
}

/// How far the rule reaches for a viewer who has the players at these distances.
double radius_among(const Rule& rule, std::vector<double> distances) {
  if (rule.nearest >= distances.size()) return rule.radius;
  // The viewer comes first.
  std::ranges::nth_element(distances, distances.begin() + rule.nearest);
  return std::min(rule.radius, distances[rule.nearest]);
}

}  // namespace

std::vector<Match> matches_of(const Rule& rule, std::span<const Pose> poses, std::size_t viewer,
                              double side) {
  const Pose& own = poses[viewer];
  std::vector<double> distances(poses.size());
  std::ranges::transform(poses, distances.begin(), [&](const Pose& other) {
    return length(shortest_way(own.place, other.place, side));
  });
  const double radius = rule.nearest != 0 ? radius_among(rule, distances) : rule.radius;
  std::vector<Match> matches(poses.size());
  for (std::size_t player = 0; player < poses.size(); ++player) {
    matches[player] = match_within(distances[player], radius);
    if (rule.cone_range == 0 || poses[player].team.id == own.team.id) continue;
    const DVec2 way = shortest_way(own.place, poses[player].place, side);
    matches[player] = std::max(matches[player], match_in_cone(way, own.heading, rule.cone_range));
  }
  return matches;
}

}  // namespace crowd
