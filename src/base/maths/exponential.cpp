// exp, log and pow. Each takes the nearest table entry and covers the rest with a short Taylor series.

#include <array>
#include <cmath>
#include <cstddef>

#include "base/maths/double_double.hpp"
#include "shardless/core/maths.hpp"

namespace shardless::maths {
namespace {

constexpr int steps = 128;

/// 2^(i / steps).
constexpr auto powers = [] {
  DoubleDouble ratio{1};
  for (int term = 14; term > 0; --term) ratio = DoubleDouble{1} + ratio * ln2 / (steps * term);
  std::array<DoubleDouble, steps> table{DoubleDouble{1}};
  for (std::size_t i = 1; i < steps; ++i) table[i] = table[i - 1] * ratio;
  return table;
}();

// exp() rounds to zero below the first and overflows above the second.
constexpr double lowest_exponent = -746;
constexpr double highest_exponent = 710;

inline double exp_of(double x, double correction) {
  if (!(x > lowest_exponent && x < highest_exponent)) {
    if (std::isnan(x)) return not_a_number;
    return x < 0 ? 0 : infinity;
  }
  constexpr DoubleDouble step = split(ln2 / steps, 35);  // times an 18-bit count, still exact
  const NearestInteger count = nearest_whole(x * (steps / ln2.high));
  const double r = (x - count.value * step.high) + (correction - count.value * step.low);
  const double r2 = r * r;
  const double growth = r + r2 * ((0.5 + r * (1.0 / 6)) + r2 * (1.0 / 24 + r * (1.0 / 120)));
  const DoubleDouble power = powers[static_cast<std::size_t>(count.integer) % steps];
  const double significand = power.high + (power.low + power.high * growth);
  const std::int64_t exponent = count.integer >> 7;
  if (std::abs(x) < 700) return significand * power_of_two(exponent);
  return significand * power_of_two(exponent / 2) * power_of_two(exponent - exponent / 2);
}

// Significands are taken from [0.75, 1.5), so that a logarithm near zero is never a difference of large
// terms.
constexpr std::size_t first_knot = steps * 3 / 4;
constexpr std::size_t last_knot = steps * 3 / 2;
constexpr DoubleDouble split_ln2 = split(ln2, 42);  // times an 11-bit exponent, still exact

struct TableEntry {
  DoubleDouble log;
  double inverse = 0;
};

/// For each knot i / steps, from log((i + 1) / i) = 2 atanh(1 / (2i + 1)).
constexpr auto knots = [] {
  constexpr auto log_ratio = [](std::size_t i) {
    const DoubleDouble x = DoubleDouble{1} / static_cast<double>(2 * i + 1);
    return DoubleDouble{2} * odd_series(x, x * x);
  };
  std::array<TableEntry, last_knot - first_knot + 1> table{};
  const auto store = [&](std::size_t i, DoubleDouble log) {
    // A multiple of 2^-42, like split_ln2.high, so that their sum is exact.
    const double high = nearest_whole(log.high * 0x1p42).value * 0x1p-42;
    table[i - first_knot] = {{high, (log.high - high) + log.low}, steps / static_cast<double>(i)};
  };
  store(steps, {});
  DoubleDouble above;
  for (std::size_t i = steps; i < last_knot; ++i) store(i + 1, above = above + log_ratio(i));
  DoubleDouble below;
  for (std::size_t i = steps - 1; i >= first_knot; --i) store(i, below = below + -log_ratio(i));
  return table;
}();

/// log(x) = base + log(1 + rest), where |rest| <= 1/192 and rest.high has 26 bits.
struct LogParts {
  DoubleDouble base;
  DoubleDouble rest;
};

inline LogParts log_parts(double x) {
  std::int64_t scaled_by = 0;
  if (x < std::numeric_limits<double>::min()) {
    x *= 0x1p54;
    scaled_by = 54;
  }
  const auto bits = std::bit_cast<std::int64_t>(x);
  const std::int64_t exponent = (bits - std::bit_cast<std::int64_t>(0.75)) >> 52;
  const auto significand = std::bit_cast<double>(bits - (exponent << 52));
  const NearestInteger index = nearest_whole(significand * steps);
  const TableEntry& knot = knots[static_cast<std::size_t>(index.integer) - first_knot];
  const double position = index.value / steps;
  const double offset = significand - position;
  const double rest = head(offset * knot.inverse);
  const auto doublings = static_cast<double>(exponent - scaled_by);
  return {{doublings * split_ln2.high + knot.log.high, doublings * split_ln2.low + knot.log.low},
          {rest, (offset - rest * position) * knot.inverse}};
}

/// log(1 + r) - r + r^2/2.
inline double log_series_tail(double r) {
  const double r2 = r * r;
  const double far = (1.0 / 7 - r * (1.0 / 8)) + r2 * (1.0 / 9);
  return r * r2 * ((1.0 / 3 - r * (1.0 / 4)) + r2 * ((1.0 / 5 - r * (1.0 / 6)) + r2 * far));
}

/// About 68 bits: pow() multiplies the relative error by up to 745.
inline DoubleDouble wide_log(double x) {
  const auto [base, rest] = log_parts(x);
  const DoubleDouble linear = ordered_sum(base.high, rest.high);
  const DoubleDouble square = ordered_sum(linear.high, -0.5 * rest.high * rest.high);
  const double from_low = rest.low - rest.low * (rest.high + 0.5 * rest.low);
  return {square.high, (base.low + linear.low + square.low + from_low) + log_series_tail(rest.rounded())};
}

/// For a finite base above zero, and an exponent that is not NaN.
inline double positive_pow(double base, double exponent) {
  const DoubleDouble log = wide_log(base);
  const DoubleDouble factor = split(ordered_sum(log.high, log.low));
  if (std::abs(exponent) > 0x1p64) return base == 1 ? 1 : exp_of(exponent * factor.high, 0);
  const double first = head(exponent);
  return exp_of(first * factor.high, (exponent - first) * factor.high + exponent * factor.low);
}

/// About 48 bits, which is ample for a float.
inline double short_log(double x) {
  const auto [base, rest] = log_parts(x);
  const double r = rest.rounded();
  const double r2 = r * r;
  return (base.rounded() + r) +
         r2 * ((-0.5 + r * (1.0 / 3)) + r2 * ((-0.25 + r * (1.0 / 5)) - r2 * (1.0 / 6)));
}

bool is_whole(double x) { return std::floor(x) == x; }

}  // namespace

double exp(double x) { return exp_of(x, 0); }

double log(double x) {
  if (!(x > 0 && x < infinity)) {
    if (x == 0) return -infinity;
    return x > 0 ? infinity : not_a_number;
  }
  const auto [base, rest] = log_parts(x);
  const DoubleDouble linear = ordered_sum(base.high, rest.high);
  const double r = rest.rounded();
  return linear.high + ((base.low + linear.low + rest.low) + (log_series_tail(r) - 0.5 * r * r));
}

double pow(double base, double exponent) {
  if (base > 0 && base < infinity && !std::isnan(exponent)) return positive_pow(base, exponent);
  if (exponent == 0 || base == 1) return 1;
  if (std::isnan(base) || std::isnan(exponent)) return not_a_number;
  const bool odd = is_whole(exponent) && !is_whole(exponent / 2);
  const double sign = odd && std::signbit(base) ? -1 : 1;
  if (base == 0 || std::isinf(base)) return sign * ((base == 0) == (exponent < 0) ? infinity : 0);
  return is_whole(exponent) ? sign * positive_pow(-base, exponent) : not_a_number;
}

float log(float x) { return static_cast<float>(x > 0 && std::isfinite(x) ? short_log(x) : log(double{x})); }

float pow(float base, float exponent) {
  const bool ordinary = base > 0 && std::isfinite(base) && std::isfinite(exponent);
  return static_cast<float>(ordinary ? exp_of(exponent * short_log(base), 0)
                                     : pow(double{base}, double{exponent}));
}

}  // namespace shardless::maths
