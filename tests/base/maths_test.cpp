#include "shardless/core/maths.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <numbers>
#include <vector>

#include "shardless/core/random.hpp"

namespace shardless {
namespace {

using Exact = long double;
static_assert(std::numeric_limits<Exact>::digits >= 64, "the oracle must be more precise than a double");

constexpr double infinity = std::numeric_limits<double>::infinity();

struct Arguments {
  double first;
  double second = 0;
};

double any_double(Random& random) { return std::bit_cast<double>(random.bits()); }

/// Either sign, and equally often of each size from 2^lowest to 2^highest.
double of_size(Random& random, int lowest, int highest) {
  const double significand = random.uniform(1, 2);
  const double size = std::ldexp(significand, static_cast<int>(random.between(lowest, highest - 1)));
  return random.chance(0.5) ? size : -size;
}

Arguments draw_angle(Random& random) {
  switch (random.below(4)) {
    case 0:
      return {any_double(random)};
    case 1:
      return {random.uniform(-7, 7)};
    case 2:
      return {std::floor(of_size(random, 0, 30)) * (std::numbers::pi / 64)};
    default:
      return {of_size(random, -30, 30)};
  }
}

Arguments draw_sine(Random& random) {
  if (random.chance(0.5)) return {random.uniform(-1, 1)};
  const double small = of_size(random, -60, 0);
  return {random.chance(0.5) ? small : std::copysign(1.0, small) - small};
}

Arguments draw_point(Random& random) {
  switch (random.below(3)) {
    case 0:
      return {any_double(random), any_double(random)};
    case 1:
      return {of_size(random, -8, 8), of_size(random, -8, 8)};
    default:
      const auto size = static_cast<int>(random.between(-1070, 950));
      return {of_size(random, size, size + 70), of_size(random, size, size + 70)};
  }
}

Arguments draw_exponent(Random& random) {
  return {random.chance(0.5) ? random.uniform(-750, 715) : of_size(random, -60, 8)};
}

Arguments draw_positive(Random& random) {
  return {random.chance(0.5) ? std::abs(any_double(random)) : 1 + of_size(random, -52, 0)};
}

Arguments draw_power(Random& random) {
  if (random.chance(0.2)) return {random.uniform(-10, 10), std::floor(random.uniform(-40, 40))};
  if (random.chance(0.3)) {
    const double base = std::abs(of_size(random, -3, 3));
    return {base, random.uniform(-105, 90) / maths::log(base)};  // the range of floats
  }
  const double base = draw_positive(random).first;
  return {base, random.uniform(-750, 715) / maths::log(base)};
}

struct Function {
  const char* name;
  double (*ours)(double, double);
  float (*ours_in_floats)(float, float);
  Exact (*exact)(Exact, Exact);
  Arguments (*draw)(Random&);
  std::uint64_t pinned_hash;
};

// Keeps addresses out of the names of tests.
std::ostream& operator<<(std::ostream& out, const Function& function) { return out << function.name; }

constexpr Function function(const char* name, auto ours, Exact (*exact)(Exact, Exact),
                            Arguments (*draw)(Random&), std::uint64_t pinned_hash) {
  return {name, ours, ours, exact, draw, pinned_hash};
}

constexpr std::array functions{
    function(
        "sin", [](auto a, auto) { return maths::sin(a); }, [](Exact a, Exact) { return std::sin(a); },
        draw_angle, 0x788d56d4e037d1d6U),
    function(
        "cos", [](auto a, auto) { return maths::cos(a); }, [](Exact a, Exact) { return std::cos(a); },
        draw_angle, 0x19c130d1e437e07bU),
    function(
        "tan", [](auto a, auto) { return maths::tan(a); }, [](Exact a, Exact) { return std::tan(a); },
        draw_angle, 0x173b181e80b287deU),
    function(
        "asin", [](auto a, auto) { return maths::asin(a); }, [](Exact a, Exact) { return std::asin(a); },
        draw_sine, 0x873a08bc9d7cf327U),
    function(
        "acos", [](auto a, auto) { return maths::acos(a); }, [](Exact a, Exact) { return std::acos(a); },
        draw_sine, 0x93b70533840a07e6U),
    function(
        "atan", [](auto a, auto) { return maths::atan(a); }, [](Exact a, Exact) { return std::atan(a); },
        draw_point, 0x6bf8bc68bcf39b30U),
    function(
        "atan2", [](auto a, auto b) { return maths::atan2(a, b); },
        [](Exact a, Exact b) { return std::atan2(a, b); }, draw_point, 0x2fa2239c0532bc52U),
    function(
        "exp", [](auto a, auto) { return maths::exp(a); }, [](Exact a, Exact) { return std::exp(a); },
        draw_exponent, 0x10baf9609e0c52d2U),
    function(
        "log", [](auto a, auto) { return maths::log(a); }, [](Exact a, Exact) { return std::log(a); },
        draw_positive, 0xa0cf4a489b2e2606U),
    function(
        "pow", [](auto a, auto b) { return maths::pow(a, b); },
        [](Exact a, Exact b) { return std::pow(a, b); }, draw_power, 0xdcacad1038f816b0U),
};

/// In units of the last place. A wrong NaN, infinity or sign is an infinite error.
template <class Real>
double error_in_ulps(Real value, Exact exact) {
  using Limits = std::numeric_limits<Real>;
  if (std::isnan(exact) || std::isnan(value)) return std::isnan(exact) == std::isnan(value) ? 0 : infinity;
  if (std::signbit(value) != std::signbit(exact)) return infinity;
  if (std::isinf(value) || std::isinf(exact) || exact == 0)
    return value == static_cast<Real>(exact) ? 0 : infinity;
  const int exponent = std::max(std::ilogb(exact), Limits::min_exponent - 1);
  return static_cast<double>(std::ldexp(std::abs(value - exact), Limits::digits - 1 - exponent));
}

class Maths : public testing::TestWithParam<Function> {
 protected:
  /// Returns the error, or 0 for a subnormal result, which is rounded twice and has a bound of its own.
  static double check(double a, double b) {
    const double value = GetParam().ours(a, b);
    const double error = error_in_ulps(value, GetParam().exact(a, b));
    const bool subnormal = std::abs(value) <= std::numeric_limits<double>::min();
    EXPECT_LE(error, subnormal ? 0.76 : 0.53) << fmt::format("({:a}, {:a}) gives {:a}", a, b, value);
    const auto x = static_cast<float>(a);
    const auto y = static_cast<float>(b);
    EXPECT_LE(error_in_ulps(GetParam().ours_in_floats(x, y), GetParam().exact(x, y)), 0.501)
        << fmt::format("floats ({:a}, {:a})", x, y);
    return subnormal ? 0 : error;
  }
};

TEST_P(Maths, IsAlmostCorrectlyRoundedOverItsWholeRange) {
  Random random{2};
  double worst = 0;
  for (int i = 0; i < 200'000 && !HasFailure(); ++i) {
    const auto [a, b] = GetParam().draw(random);
    worst = std::max(worst, check(a, b));
  }
  fmt::print("{}: worst error {:.3f} ulp\n", GetParam().name, worst);
}

TEST_P(Maths, TreatsSpecialValuesAsCDoes) {
  using Limits = std::numeric_limits<double>;
  std::vector<double> values;
  // The last is the double nearest to a multiple of pi / 2.
  for (const double value : {0.0,
                             Limits::denorm_min(),
                             Limits::min(),
                             0x1p-27,
                             0.5,
                             0.75,
                             1.0,
                             1.5,
                             2.0,
                             3.0,
                             std::numbers::pi / 2,
                             std::numbers::pi,
                             709.782712893384,
                             745.1332191019411,
                             1024.0,
                             1074.0,
                             0x1p20,
                             0x1p53,
                             0x1p64,
                             1e22,
                             Limits::max(),
                             infinity,
                             Limits::quiet_NaN(),
                             0x1.6ac5b262ca1ffp849}) {
    for (const double near : {value, std::nextafter(value, 0.0), std::nextafter(value, infinity)}) {
      values.insert(values.end(), {near, -near});
    }
  }
  for (const double a : values) {
    for (const double b : values) {
      check(a, b);
      const double value = GetParam().ours(a, b);
      if (std::isnan(value)) {
        EXPECT_EQ(std::bit_cast<std::uint64_t>(value), 0x7ff8000000000000U);
      }
      ASSERT_FALSE(HasFailure());
    }
  }
}

// A change here changes every saved world's future.
TEST_P(Maths, GivesTheSameBitsOnEveryMachine) {
  Random random{1};
  std::uint64_t hash = 0;
  for (int i = 0; i < 100'000; ++i) {
    const auto [a, b] = GetParam().draw(random);
    hash = combine(hash, std::bit_cast<std::uint64_t>(GetParam().ours(a, b)));
    hash = combine(hash, std::bit_cast<std::uint32_t>(
                             GetParam().ours_in_floats(static_cast<float>(a), static_cast<float>(b))));
  }
  EXPECT_EQ(hash, GetParam().pinned_hash) << fmt::format("{} hashes to {:#018x}", GetParam().name, hash);
}

INSTANTIATE_TEST_SUITE_P(Each, Maths, testing::ValuesIn(functions),
                         [](const auto& test) { return test.param.name; });

TEST(MathsArguments, IntegersAndMixedTypesGiveDoubles) {
  static_assert(std::same_as<decltype(maths::sin(1)), double>);
  static_assert(std::same_as<decltype(maths::pow(2.0F, 2)), double>);
  static_assert(std::same_as<decltype(maths::pow(2.0F, 2.0F)), float>);
  EXPECT_EQ(
      maths::sin(0) + maths::tan(0U) + maths::asin(0L) + maths::acos(1) + maths::atan(0) + maths::log(1), 0);
  EXPECT_EQ(maths::cos(0) * maths::exp(0), 1);
  EXPECT_EQ(maths::atan2(0.0F, -1.0), std::numbers::pi);
}

TEST(MathsArguments, APowerThatFitsADoubleIsExact) {
  for (int base = 2; base < 200; ++base) {
    std::int64_t power = 1;
    for (int exponent = 0; power < (std::int64_t{1} << 53); ++exponent, power *= base) {
      ASSERT_EQ(maths::pow(base, exponent), static_cast<double>(power)) << base << '^' << exponent;
    }
  }
}

}  // namespace
}  // namespace shardless
