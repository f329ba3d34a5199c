#include "shardless/core/random.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numbers>

#include "shardless/core/error.hpp"
#include "shardless/core/maths.hpp"

namespace shardless {
namespace {

struct DiscPoint {
  double x;
  double y;
  double squared_radius;
};

/// Uniform inside the unit circle, and never its centre.
DiscPoint point_in_disc(Random& random) {
  while (true) {
    const double x = 2 * random.uniform() - 1;
    const double y = 2 * random.uniform() - 1;
    const double squared_radius = x * x + y * y;
    if (squared_radius > 0 && squared_radius < 1) return {x, y, squared_radius};
  }
}

/// Knuth's method, which takes about mean + 1 draws.
std::int64_t small_poisson(Random& random, double mean) {
  const double limit = maths::exp(-mean);
  std::int64_t count = 0;
  double product = random.uniform();
  while (product > limit) {
    product *= random.uniform();
    ++count;
  }
  return count;
}

/// count log(count / mean) + mean - count. Its terms cancel near the mean, so there it is a series.
double deviance(double count, double mean) {
  const double ratio = (count - mean) / (count + mean);
  if (std::abs(ratio) > 0.1) return count * maths::log(count / mean) + mean - count;
  double series = 0;
  for (int divisor = 17; divisor > 1; divisor -= 2) series = (series + 1.0 / divisor) * ratio * ratio;
  return ratio * ((count - mean) + 2 * count * series);
}

double poisson_probability(double count, double mean) {
  if (count < 16) {
    double probability = maths::exp(-mean);
    for (int i = 1; i <= count; ++i) probability *= mean / i;
    return probability;
  }
  const double s = 1 / (count * count);
  const double stirling_rest = (1.0 / 12 - s * (1.0 / 360 - s * (1.0 / 1260 - s / 1680))) / count;
  return maths::exp(-deviance(count, mean) - stirling_rest) / std::sqrt(2 * std::numbers::pi * count);
}

/// Hörmann's transformed rejection with squeeze (PTRS), with his constants. It holds for a mean of 10 or
/// more.
std::int64_t large_poisson(Random& random, double mean) {
  const double b = 0.931 + 2.53 * std::sqrt(mean);
  const double a = -0.059 + 0.02483 * b;
  const double hat_area = 1.1239 + 1.1328 / (b - 3.4);
  const double squeeze = 0.9277 - 3.6224 / (b - 2);
  const double whole = std::floor(mean);  // added last, or a huge mean would round the fraction away
  while (true) {
    const double u = random.uniform() - 0.5;
    const double height = random.uniform();
    const double edge = 0.5 - std::abs(u);
    if (edge < 0.013 && height >= edge) continue;
    const double count = whole + std::floor((2 * a / edge + b) * u + (mean - whole) + 0.43);
    if (count < 0) continue;
    if ((edge >= 0.07 && height <= squeeze) ||
        height * hat_area / (a / (edge * edge) + b) < poisson_probability(count, mean)) {
      return static_cast<std::int64_t>(count);
    }
  }
}

}  // namespace

double Random::normal(double mean, double deviation) {
  if (!std::isfinite(mean) || !std::isfinite(deviation) || deviation < 0) {
    throw UsageError(fmt::format("Random::normal({}, {}): both must be finite, and the deviation 0 or more",
                                 mean, deviation));
  }
  const DiscPoint point = point_in_disc(*this);
  return mean +
         deviation * (point.x * std::sqrt(-2 * maths::log(point.squared_radius) / point.squared_radius));
}

double Random::exponential(double rate) {
  if (!std::isfinite(rate) || rate <= 0) {
    throw UsageError(fmt::format("Random::exponential({}): the rate must be finite and above 0", rate));
  }
  return std::abs(maths::log(1 - uniform())) / rate;
}

std::int64_t Random::poisson(double mean) {
  if (!(mean >= 0 && mean <= max_poisson_mean)) {
    throw UsageError(
        fmt::format("Random::poisson({}): the mean must be from 0 to {:g}", mean, max_poisson_mean));
  }
  return mean < 10 ? small_poisson(*this, mean) : large_poisson(*this, mean);
}

std::size_t Random::weighted(std::span<const double> weights) {
  double total = 0;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    if (!std::isfinite(weights[i]) || weights[i] < 0) {
      throw UsageError(
          fmt::format("Random::weighted: weight {} is {}; each must be finite and 0 or more", i, weights[i]));
    }
    total += weights[i];
  }
  if (!std::isfinite(total) || total == 0) {
    throw UsageError(
        fmt::format("Random::weighted: the {} weights add up to {}; the sum must be finite and above 0",
                    weights.size(), total));
  }
  // The same additions in the same order reach `total`, which is above the target.
  const double target = uniform(0, total);
  std::size_t index = 0;
  double reached = weights[0];
  while (reached <= target) reached += weights[++index];
  return index;
}

Vec2 Random::direction2() {
  const DiscPoint point = point_in_disc(*this);
  return Vec2{DVec2{point.x, point.y} / std::sqrt(point.squared_radius)};
}

Vec3 Random::direction3() {
  // Marsaglia's map from the disc to the sphere keeps areas in proportion.
  const DiscPoint point = point_in_disc(*this);
  const double scale = 2 * std::sqrt(1 - point.squared_radius);
  return Vec3{DVec3{point.x * scale, point.y * scale, 1 - 2 * point.squared_radius}};
}

void Random::refuse_uniform(double low, double high) {
  throw UsageError(
      fmt::format("Random::uniform({}, {}): low must be below high, by a finite amount", low, high));
}

void Random::refuse_below(std::int64_t count) {
  throw UsageError(fmt::format("Random::below({}): the count must be 1 or more", count));
}

void Random::refuse_between(std::int64_t low, std::int64_t high) {
  throw UsageError(fmt::format("Random::between({}, {}): low must not be above high", low, high));
}

void Random::refuse_chance(double probability) {
  throw UsageError(fmt::format("Random::chance({}): the probability must be from 0 to 1", probability));
}

}  // namespace shardless
