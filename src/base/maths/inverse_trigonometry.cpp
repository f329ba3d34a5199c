// asin, acos, atan and atan2. Each is the angle of a point: that of the nearest slope in a table, plus a
// short Taylor series for the angle between the two.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>

#include "base/maths/double_double.hpp"
#include "shardless/core/maths.hpp"

namespace shardless::maths {
namespace {

constexpr std::size_t steps = 64;
constexpr DoubleDouble half_pi = pi / 2;

/// atan(i / steps), from atan(a) - atan(b) = atan((a - b) / (1 + ab)).
constexpr auto angles = [] {
  std::array<DoubleDouble, steps + 1> table{};
  for (std::size_t i = 1; i <= steps; ++i) {
    const DoubleDouble x = DoubleDouble{steps} / static_cast<double>(steps * steps + i * (i - 1));
    table[i] = table[i - 1] + odd_series(x, -(x * x));
  }
  return table;
}();

// For each octant of the upper half plane. A branch instead would be mispredicted half of the time.
constexpr std::array<DoubleDouble, 4> axes{DoubleDouble{}, half_pi, pi, half_pi};
constexpr std::array<double, 4> directions{1, -1, -1, 1};

/// For 0 <= y <= x, where no product overflows or underflows.
inline DoubleDouble shallow_angle(DoubleDouble y, DoubleDouble x) {
  const NearestInteger index = nearest_whole(y.high / x.high * steps);
  const double slope = index.value / steps;
  const DoubleDouble rise = split(y);
  const DoubleDouble run = split(x);
  const DoubleDouble across{rise.high - slope * run.high, rise.low - slope * run.low};
  const DoubleDouble along{run.high + slope * rise.high, run.low + slope * rise.low};
  const DoubleDouble rest = quotient(across, along);
  const double r = rest.rounded();
  const double r2 = r * r;
  const double tail = r * r2 * ((-1.0 / 3 + r2 * (1.0 / 5)) + r2 * r2 * (-1.0 / 7 + r2 * (1.0 / 9)));
  const DoubleDouble base = angles[static_cast<std::size_t>(index.integer)];
  const DoubleDouble linear = ordered_sum(base.high, rest.high);
  return {linear.high, (linear.low + base.low) + (rest.low + tail)};
}

/// The angle of (x, y), or of (-x, y) if `leftward`, for x, y >= 0.
inline double angle_of(DoubleDouble y, DoubleDouble x, bool leftward) {
  const std::array<DoubleDouble, 2> sides{y, x};
  const std::size_t steep = y.high > x.high ? 1 : 0;
  const std::size_t octant = steep + (leftward ? 2 : 0);
  const DoubleDouble angle = shallow_angle(sides[steep], sides[1 - steep]);
  const DoubleDouble sum = ordered_sum(axes[octant].high, directions[octant] * angle.high);
  return sum.high + ((sum.low + axes[octant].low) + directions[octant] * angle.low);
}

/// The same without carrying rounding errors, which is ample for a float.
inline float float_angle_of(double y, double x, bool leftward) {
  const double rise = std::min(x, y);
  const double run = std::max(x, y);
  const std::size_t octant = (y > x ? 1U : 0U) + (leftward ? 2U : 0U);
  const NearestInteger index = nearest_whole(rise * steps / run);
  const double slope = index.value / steps;
  const double r = (rise - slope * run) / (run + slope * rise);
  const double r2 = r * r;
  const double angle =
      (angles[static_cast<std::size_t>(index.integer)].high + r) + r * r2 * (-1.0 / 3 + r2 * (1.0 / 5));
  return static_cast<float>(axes[octant].high + directions[octant] * angle);
}

/// sqrt(1 - x^2), for 0 <= x <= 1.
inline DoubleDouble other_side(double x) {
  if (x == 1) return {};
  const DoubleDouble square = exact_product(x, x);
  const DoubleDouble difference = ordered_sum(1, -square.high);
  const double low = difference.low - square.low;
  const double root = std::sqrt(difference.high + low);
  const double first = head(root);
  return ordered_sum(first, ((difference.high - first * first) + low) / (root + first));
}

/// Below this, asin(x) and atan(x) round to x.
constexpr double tiny = 0x1p-27;

}  // namespace

double asin(double x) {
  const double size = std::abs(x);
  if (!(size <= 1)) return not_a_number;
  if (size < tiny) return x;
  return std::copysign(angle_of({size}, other_side(size), false), x);
}

double acos(double x) {
  const double size = std::abs(x);
  if (!(size <= 1)) return not_a_number;
  return angle_of(other_side(size), {size}, x < 0);
}

float asin(float x) {
  const double size = std::abs(x);
  if (!(size <= 1)) return static_cast<float>(not_a_number);
  return std::copysign(float_angle_of(size, std::sqrt(1 - size * size), false), x);
}

float acos(float x) {
  const double size = std::abs(x);
  if (!(size <= 1)) return static_cast<float>(not_a_number);
  return float_angle_of(std::sqrt(1 - size * size), size, x < 0);
}

double atan(double x) {
  if (std::isnan(x)) return not_a_number;
  if (std::abs(x) < tiny) return x;
  return std::copysign(angle_of({std::min(std::abs(x), 0x1p100)}, {1}, false), x);
}

double atan2(double y, double x) {
  if (std::isnan(x) || std::isnan(y)) return not_a_number;
  double rise = std::abs(y);
  double run = std::abs(x);
  const double larger = std::max(rise, run);
  if (larger == infinity || larger == 0) {
    rise = rise == infinity ? 1 : 0;
    run = run == larger ? 1 : 0;
  } else if (rise * 0x1p60 < run && x > 0) {
    return y / x;  // which may be subnormal, where the wide arithmetic is not exact
  } else if (larger > 0x1p500 || larger < 0x1p-500) {
    const double scale = larger > 1 ? 0x1p-600 : 0x1p600;
    rise *= scale;
    run *= scale;
  }
  return std::copysign(angle_of({rise}, {run}, std::signbit(x)), y);
}

}  // namespace shardless::maths
