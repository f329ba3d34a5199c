// How densely the players stand in each scene, and what each of them sees.
#pragma once

#include <shardless/core/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

namespace crowd {

inline constexpr double tick_hz = 30;
inline constexpr float walking_speed = 5;
inline constexpr double everywhere = HUGE_VAL;
inline constexpr float cone_half_angle = 0.7F;

/// One watch of an interest, as numbers that the referee and the baseline can read too.
struct Rule {
  double radius = 0;
  double hz = 0;
  /// Not 0: only so many, the nearest.
  std::uint32_t nearest = 0;
  /// Not 0: also the other team, so far ahead.
  double cone_range = 0;
  bool has_position = true;
  bool has_heading = true;

  std::uint64_t period() const { return std::llround(tick_hz / hz); }
};

struct Scene {
  double square_metres_each = 0;
  /// The fastest first.
  std::vector<Rule> rules;

  double side_for(std::size_t players) const {
    return std::sqrt(static_cast<double>(players) * square_metres_each);
  }
  bool has_teams() const { return rules.front().cone_range != 0; }
  bool has_rates_by_component() const { return !rules.front().has_heading; }
};

inline Scene scene_named(std::string_view name) {
  if (name == "crowd") return {100, {{22.6, 30}, {50.5, 10}, {127.7, 2}, {217.6, 0.5}}};
  if (name == "plaza") return {4, {{16, 30}, {40, 10}, {everywhere, 1}}};
  if (name == "nearest") return {4, {{.radius = 30, .hz = 30, .nearest = 100}, {50, 2}}};
  if (name == "cone") return {100, {{.radius = 20, .hz = 30, .cone_range = 80}, {150, 2}}};
  if (name == "parts") {
    return {
        100,
        {{.radius = 50, .hz = 30, .has_heading = false}, {.radius = 50, .hz = 10, .has_position = false}}};
  }
  throw shardless::InputError(
      fmt::format("the scenes are crowd, plaza, nearest, cone and parts, not '{}'", name));
}

}  // namespace crowd
