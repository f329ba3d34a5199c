// sin, cos and tan. An angle becomes a whole number of table steps and a small rest, joined by the angle sum
// formula.

#include <array>
#include <cmath>
#include <cstddef>

#include "base/maths/double_double.hpp"
#include "shardless/core/maths.hpp"

namespace shardless::maths {
namespace {

__extension__ using Uint128 = unsigned __int128;

constexpr std::size_t steps_per_turn = 128;
constexpr std::size_t quarter_turn = steps_per_turn / 4;
constexpr DoubleDouble step = pi / (2 * quarter_turn);

/// The sine of each step, split for exact products.
constexpr auto sines = [] {
  std::array<DoubleDouble, steps_per_turn> table{};
  for (std::size_t i = 1; i <= quarter_turn; ++i) {
    const DoubleDouble angle = step * DoubleDouble{static_cast<double>(i)};
    const DoubleDouble square = angle * angle;
    DoubleDouble series{1};
    for (int n = 32; n > 0; n -= 2) series = DoubleDouble{1} + -(series * square / (n * (n + 1)));
    const DoubleDouble sine = i == quarter_turn ? DoubleDouble{1} : split(series * angle);
    table[i] = table[2 * quarter_turn - i] = sine;
    table[2 * quarter_turn + i] = table[steps_per_turn - i] = -sine;
  }
  return table;
}();

/// The binary digits of 1 / (2 pi), with the point after the second word.
constexpr std::array<std::uint64_t, 21> turns_per_radian{0,
                                                         0,
                                                         0x28be60db9391054aU,
                                                         0x7f09d5f47d4d3770U,
                                                         0x36d8a5664f10e410U,
                                                         0x7f9458eaf7aef158U,
                                                         0x6dc91b8e909374b8U,
                                                         0x01924bba82746487U,
                                                         0x3f877ac72c4a69cfU,
                                                         0xba208d7d4baed121U,
                                                         0x3a671c09ad17df90U,
                                                         0x4e64758e60d4ce7dU,
                                                         0x272117e2ef7e4a0eU,
                                                         0xc7fe25fff7816603U,
                                                         0xfbcbc462d6829b47U,
                                                         0xdb4d9fb3c9f2c26dU,
                                                         0xd3d18fd9a797fa8bU,
                                                         0x5d49eeb1faf97c5eU,
                                                         0xcf41ce7de294a4baU,
                                                         0x9afed7ec47e35742U,
                                                         0x1580cc11bf1edaeaU};

struct Angle {
  std::size_t steps;
  DoubleDouble rest;
};

/// Payne and Hanek's reduction, for x >= 2^-27: multiplies by only those digits of 1 / (2 pi) that decide the
/// fraction of a turn, as integers.
Angle reduce_exactly(double x) {
  const auto bits = std::bit_cast<std::uint64_t>(x);
  const std::uint64_t significand = (bits & ((std::uint64_t{1} << 52U) - 1)) | (std::uint64_t{1} << 52U);
  const std::size_t first_digit = (bits >> 52U) + 128 - 1075;
  const auto times_word = [&](std::size_t word) {
    const std::size_t at = first_digit / 64 + word;
    const Uint128 pair = (Uint128{turns_per_radian[at]} << 64U) | turns_per_radian[at + 1];
    return ((pair << (first_digit % 64)) >> 64U) * significand;
  };
  const Uint128 last = times_word(2);
  const Uint128 turn = (times_word(0) << 64U) + times_word(1) + (last >> 64U);
  const Uint128 fraction = (turn << 7U) | (static_cast<std::uint64_t>(last) >> 57U);
  const bool round_up = (fraction >> 127U) != 0;
  const Uint128 size = round_up ? -fraction : fraction;
  const auto piece = [&](unsigned shift) {
    return static_cast<double>(static_cast<std::int64_t>((size >> shift) & ((std::uint64_t{1} << 48U) - 1)));
  };
  const DoubleDouble leading = ordered_sum(piece(96) * 0x1p-32, piece(48) * 0x1p-80);
  const DoubleDouble rest = ordered_sum(leading.high, leading.low + piece(0) * 0x1p-128) * step;
  return {static_cast<std::size_t>(turn >> 121U) + (round_up ? 1 : 0), round_up ? -rest : rest};
}

/// For finite x >= 0.
inline Angle reduce(double x) {
  if (x < 0x1p20) {
    // Cody and Waite's reduction: 28-bit parts of the step, times a 25-bit count, are exact.
    constexpr double first = head(step.high, 28);
    constexpr DoubleDouble others = split(ordered_sum(step.high - first, step.low), 28);
    const NearestInteger count = nearest_whole(x * (1 / step.high));
    const DoubleDouble near = exact_sum(x - count.value * first, -count.value * others.high);
    // Right beside a step, cancellation leaves too few good bits.
    if (std::abs(near.high) >= x * 0x1p-40) {
      return {static_cast<std::size_t>(count.integer), {near.high, near.low - count.value * others.low}};
    }
  }
  return reduce_exactly(x);
}

inline DoubleDouble sine_of(std::size_t steps, DoubleDouble rest) {
  const DoubleDouble sine = sines[steps % steps_per_turn];
  const DoubleDouble cosine = sines[(steps + quarter_turn) % steps_per_turn];
  const double r = rest.rounded();
  const double r2 = r * r;
  const double r4 = r2 * r2;
  const double sin_less_r = r * r2 * ((-1.0 / 6 + r2 * (1.0 / 120)) - r4 * (1.0 / 5040));
  const double cos_less_1 = r2 * ((-0.5 + r2 * (1.0 / 24)) + r4 * (-1.0 / 720 + r2 * (1.0 / 40320)));
  const DoubleDouble parts = split(rest);
  const DoubleDouble linear = ordered_sum(sine.high, cosine.high * parts.high);
  const double left_out = (linear.low + sine.low) + (cosine.high * parts.low + cosine.low * r);
  return {linear.high, left_out + (sine.rounded() * cos_less_1 + cosine.rounded() * sin_less_r)};
}

/// Below this, the first term of each series is already the nearest double.
constexpr double tiny = 0x1p-27;

}  // namespace

double sin(double radians) {
  if (!std::isfinite(radians)) return not_a_number;
  if (std::abs(radians) < tiny) return radians;
  const Angle angle = reduce(std::abs(radians));
  return std::copysign(1.0, radians) * sine_of(angle.steps, angle.rest).rounded();
}

double cos(double radians) {
  if (!std::isfinite(radians)) return not_a_number;
  if (std::abs(radians) < tiny) return 1;
  const Angle angle = reduce(std::abs(radians));
  return sine_of(angle.steps + quarter_turn, angle.rest).rounded();
}

double tan(double radians) {
  if (!std::isfinite(radians)) return not_a_number;
  if (std::abs(radians) < tiny) return radians;
  const Angle angle = reduce(std::abs(radians));
  const DoubleDouble sine = sine_of(angle.steps, angle.rest);
  const DoubleDouble cosine = sine_of(angle.steps + quarter_turn, angle.rest);
  return std::copysign(1.0, radians) * quotient(sine, cosine).rounded();
}

}  // namespace shardless::maths
