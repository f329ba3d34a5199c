#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <span>

#include "shardless/core/hash.hpp"
#include "shardless/core/vec.hpp"

namespace shardless {

/// A stream of random numbers that depends on its key alone, with the same bits on every machine. A copy
/// repeats the original's draws. A bad argument throws UsageError. Not for secrets.
///
/// Compilers evaluate a call's arguments in different orders, so write `Vec2{draw(), draw()}` with braces,
/// or draw in separate statements.
class Random {
 public:
  static constexpr double max_poisson_mean = 1e15;

  explicit constexpr Random(std::uint64_t key) : counter_(key) {}

  /// The next output of SplitMix64.
  constexpr std::uint64_t bits() { return mix(counter_ += golden_gamma); }

  /// In [0, 1).
  constexpr double uniform() { return static_cast<double>(bits() >> 11U) * 0x1p-53; }

  /// In [low, high).
  constexpr double uniform(double low, double high) {
    const double width = high - low;
    if (!(width > 0 && width <= std::numeric_limits<double>::max())) refuse_uniform(low, high);
    while (true) {
      const double value = low + width * uniform();
      if (value < high) return value;  // rounding can reach `high`
    }
  }

  /// One of 0 to count - 1, all equally likely.
  template <std::integral Integer>
  constexpr Integer below(Integer count) {
    if (count <= 0) refuse_below(static_cast<std::int64_t>(count));
    return static_cast<Integer>(up_to(static_cast<std::uint64_t>(count) - 1));
  }

  /// One of low to high, both included.
  constexpr std::int64_t between(std::int64_t low, std::int64_t high) {
    if (low > high) refuse_between(low, high);
    const auto first = static_cast<std::uint64_t>(low);
    return static_cast<std::int64_t>(first + up_to(static_cast<std::uint64_t>(high) - first));
  }

  /// True with the given probability, from 0 to 1.
  constexpr bool chance(double probability) {
    if (!(probability >= 0 && probability <= 1)) refuse_chance(probability);
    return uniform() < probability;
  }

  double normal(double mean = 0, double deviation = 1);

  /// The wait for an event that happens `rate` times per unit of time.
  double exponential(double rate = 1);

  /// How many events happen where `mean` are expected. The cost does not grow with the mean.
  std::int64_t poisson(double mean);

  /// An index, with a probability in proportion to its weight. A weight of zero is never picked.
  std::size_t weighted(std::span<const double> weights);
  std::size_t weighted(std::initializer_list<double> weights) {
    return weighted(std::span{weights.begin(), weights.size()});
  }

  /// A unit vector, with every direction equally likely.
  Vec2 direction2();
  Vec3 direction3();

 private:
  /// Lemire's method: scale by a multiplication, and reject the few draws that would bias the result.
  constexpr std::uint64_t up_to(std::uint64_t last) {
    __extension__ using Uint128 = unsigned __int128;
    const std::uint64_t count = last + 1;
    if (count == 0) return bits();
    while (true) {
      const Uint128 scaled = Uint128{bits()} * count;
      const auto fraction = static_cast<std::uint64_t>(scaled);
      if (fraction >= count || fraction >= -count % count) return static_cast<std::uint64_t>(scaled >> 64U);
    }
  }

  [[noreturn]] static void refuse_uniform(double low, double high);
  [[noreturn]] static void refuse_below(std::int64_t count);
  [[noreturn]] static void refuse_between(std::int64_t low, std::int64_t high);
  [[noreturn]] static void refuse_chance(double probability);

  std::uint64_t counter_;
};

}  // namespace shardless
