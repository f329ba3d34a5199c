#pragma once

#include <cstdint>

namespace shardless {

/// Which clients are sent a field or a component.
enum class Audience : std::uint8_t { everyone, owner, nobody };

/// How a field travels to clients: `field("heading", &Pose::heading, angle(8), owner_only)`. It covers all
/// numbers inside the field that have none of their own. The server's own values stay exact.
struct Packing {
  enum class Kind : std::uint8_t { exact, quantised, ranged, angle, quaternion };

  Kind kind = Kind::exact;
  Audience audience = Audience::everyone;
  std::uint8_t bits = 0;
  double step = 0;
  double min = 0;
  double max = 0;

  /// With what `other` sets in place of its own.
  constexpr Packing with(const Packing& other) const {
    Packing both = other.kind != Kind::exact ? other : *this;
    both.audience = audience > other.audience ? audience : other.audience;
    return both;
  }
  friend constexpr bool operator==(const Packing&, const Packing&) = default;

  static void describe(auto& field) {
    field("kind", &Packing::kind);
    field("audience", &Packing::audience);
    field("bits", &Packing::bits);
    field("step", &Packing::step);
    field("min", &Packing::min);
    field("max", &Packing::max);
  }
};

/// To the nearest multiple of `step`.
constexpr Packing quantised(double step) { return {.kind = Packing::Kind::quantised, .step = step}; }

/// Held between `min` and `max`, and to the nearest `step` from `min`.
constexpr Packing ranged(double min, double max, double step = 1) {
  return {.kind = Packing::Kind::ranged, .step = step, .min = min, .max = max};
}

/// An integer or enum of which only the lowest bits are used, at most 32.
constexpr Packing flags(unsigned bits) {
  return ranged(0, bits <= 32 ? static_cast<double>((1ULL << bits) - 1) : -1);
}

/// Radians, which arrive between -pi and pi.
constexpr Packing angle(std::uint8_t bits) { return {.kind = Packing::Kind::angle, .bits = bits}; }

/// Four numbers of length one, as three of `bits` each and two bits more. All four may arrive negated.
constexpr Packing quaternion(std::uint8_t bits = 10) {
  return {.kind = Packing::Kind::quaternion, .bits = bits};
}

/// For the user whose `Avatar` or `Owner` the entity has. Others see the field's default.
inline constexpr Packing owner_only{.audience = Audience::owner};
inline constexpr Packing server_only{.audience = Audience::nobody};

}  // namespace shardless
