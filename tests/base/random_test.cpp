#include "shardless/core/random.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>
#include <vector>

#include "shardless/core/error.hpp"

namespace shardless {
namespace {

constexpr int draws = 100'000;
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// Kolmogorov and Smirnov's test, which a sound generator fails about once in 10,000 seeds.
void expect_uniform(const auto& draw) {
  Random random{7};
  std::vector<double> values(draws);
  for (double& value : values) value = draw(random);
  std::ranges::sort(values);
  double distance = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    ASSERT_TRUE(values[i] >= 0 && values[i] <= 1) << values[i];
    distance = std::max(distance, std::abs(values[i] - static_cast<double>(i) / draws));
  }
  EXPECT_LT(distance * std::sqrt(draws), 2.23);
}

/// Each outcome must come up within five deviations of its expected count.
void expect_frequencies(const std::vector<double>& probabilities, const auto& draw) {
  Random random{7};
  std::vector<int> counts(probabilities.size());
  for (int i = 0; i < draws; ++i) ++counts.at(static_cast<std::size_t>(draw(random)));
  for (std::size_t i = 0; i < counts.size(); ++i) {
    const double expected = probabilities[i] * draws;
    EXPECT_NEAR(counts[i], expected, expected == 0 ? 0 : 5 * std::sqrt(expected) + 1) << "outcome " << i;
  }
}

double normal_cdf(double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; }
double turns(double y, double x) { return std::atan2(y, x) / (2 * std::numbers::pi) + 0.5; }

TEST(Random, GivesSplitMix64sPublishedSequence) {
  Random random{1234567};
  for (const std::uint64_t expected : {6457827717110365317U, 3203168211198807973U, 9817491932198370423U,
                                       4593380528125082431U, 16408922859458223821U}) {
    EXPECT_EQ(random.bits(), expected);
  }
  static_assert(Random{0}.bits() == 0xe220a8397b1dcdafU);
}

TEST(Random, ACopyRepeatsTheOriginal) {
  Random original{3};
  original.normal();
  Random copy = original;
  EXPECT_EQ(copy.normal(), original.normal());
}

// A change here changes every saved world's future.
TEST(Random, GivesTheSameBitsOnEveryMachine) {
  Random random{1};
  std::uint64_t hash = 0;
  const auto add = [&](auto value) {
    hash = combine(hash, std::bit_cast<std::uint64_t>(static_cast<double>(value)));
  };
  for (int i = 0; i < 10'000; ++i) {
    add(random.uniform(-3, 8));
    add(random.below(i + 1));
    add(random.between(-i, i));
    add(random.chance(0.3));
    add(random.normal(1, 2));
    add(random.exponential(3));
    add(random.poisson(i / 100.0));
    add(random.poisson(i * 1e9));
    add(random.weighted({1, 2, 3}));
    add(random.direction2().y);
    add(random.direction3().x);
  }
  EXPECT_EQ(hash, 0x238fe700aa9e4ce7U) << std::hex << "random hashes to 0x" << hash;
}

TEST(Random, UniformIsEvenAlongAStreamAndAcrossNeighbouringKeys) {
  expect_uniform([](Random& random) { return random.uniform(); });
  expect_uniform([](Random& random) { return (random.uniform(-3, 5) + 3) / 8; });
  std::uint64_t key = 0;
  expect_uniform([&](Random&) { return Random{key++}.uniform(); });
}

TEST(Random, UniformNeverReturnsItsUpperBound) {
  Random random{1};
  for (int i = 0; i < 100; ++i) EXPECT_EQ(random.uniform(1, std::nextafter(1.0, 2.0)), 1);
}

TEST(Random, IntegersAreUnbiasedEvenInHugeRanges) {
  const std::vector<double> thirds(3, 1.0 / 3);
  constexpr std::uint64_t quarter = std::uint64_t{1} << 62U;
  expect_frequencies(thirds, [](Random& random) { return random.below(3); });
  expect_frequencies(thirds, [](Random& random) { return random.between(-1, 1) + 1; });
  // The first catches a plain remainder, the second a multiplication without rejection.
  expect_frequencies(thirds, [](Random& random) { return random.below(3 * quarter) / quarter; });
  expect_frequencies(thirds, [](Random& random) { return random.below(3 * quarter) % 3; });
  expect_frequencies({0.5, 0.5}, [](Random& random) { return random.between(INT64_MIN, INT64_MAX) < 0; });
  EXPECT_EQ(Random{1}.between(-4, -4), -4);
}

TEST(Random, ChanceHoldsAsOftenAsAsked) {
  for (const double p : {0.0, 0.2, 1.0})
    expect_frequencies({1 - p, p}, [&](Random& random) { return random.chance(p); });
}

TEST(Random, NormalFollowsItsDistribution) {
  expect_uniform([](Random& random) { return normal_cdf((random.normal(10, 3) - 10) / 3); });
  EXPECT_EQ(Random{1}.normal(5, 0), 5);
}

TEST(Random, ExponentialFollowsItsDistribution) {
  expect_uniform([](Random& random) { return std::exp(-4 * random.exponential(4)); });
}

TEST(Random, PoissonFollowsItsDistribution) {
  for (const double mean : {0.01, 1.0, 9.99, 10.0, 17.5, 300.25}) {
    SCOPED_TRACE(mean);
    std::vector<double> probabilities{std::exp(-mean)};
    for (int count = 1; count < 500; ++count) probabilities.push_back(probabilities.back() * mean / count);
    expect_frequencies(probabilities, [&](Random& random) { return random.poisson(mean); });
  }
  EXPECT_EQ(Random{1}.poisson(0), 0);
}

TEST(Random, PoissonIsNormalForHugeMeans) {
  for (const double mean : {1e8, Random::max_poisson_mean}) {
    expect_uniform([&](Random& random) {
      return normal_cdf((static_cast<double>(random.poisson(mean)) - mean) / std::sqrt(mean));
    });
  }
}

TEST(Random, WeightedPicksInProportionAndNeverAZero) {
  expect_frequencies({0, 0.125, 0, 0.875, 0},
                     [](Random& random) { return random.weighted({0, 1, 0, 7, 0}); });
  const std::array weights{0.0, std::numeric_limits<double>::denorm_min(), 0.0};
  expect_frequencies({0, 1, 0}, [&](Random& random) { return random.weighted(weights); });
}

TEST(Random, DirectionsAreUnitVectorsSpreadEvenly) {
  expect_uniform([](Random& random) {
    const Vec2 direction = random.direction2();
    EXPECT_NEAR(glm::length(direction), 1, 2e-7);
    return turns(direction.y, direction.x);
  });
  // On a sphere, each coordinate is uniform.
  for (int axis = 0; axis < 3; ++axis) {
    expect_uniform([&](Random& random) {
      const Vec3 direction = random.direction3();
      EXPECT_NEAR(glm::length(direction), 1, 2e-7);
      return (direction[axis] + 1) / 2;
    });
  }
}

TEST(Random, ABadArgumentIsNamed) {
  Random random{1};
  const auto names = [](const char* text) {
    return testing::ThrowsMessage<UsageError>(testing::HasSubstr(text));
  };
  EXPECT_THAT([&] { random.uniform(2, 2); }, names("uniform(2, 2)"));
  EXPECT_THAT([&] { random.uniform(0, HUGE_VAL); }, names("uniform(0, inf)"));
  EXPECT_THAT([&] { random.below(0U); }, names("below(0)"));
  EXPECT_THAT([&] { random.below(-3); }, names("below(-3)"));
  EXPECT_THAT([&] { random.between(2, 1); }, names("between(2, 1)"));
  EXPECT_THAT([&] { random.chance(1.5); }, names("chance(1.5)"));
  EXPECT_THAT([&] { random.chance(not_a_number); }, names("chance(nan)"));
  EXPECT_THAT([&] { random.normal(0, -1); }, names("normal(0, -1)"));
  EXPECT_THAT([&] { random.exponential(0); }, names("exponential(0)"));
  EXPECT_THAT([&] { random.poisson(-1); }, names("poisson(-1)"));
  EXPECT_THAT([&] { random.poisson(1e16); }, names("poisson(1e+16)"));
  EXPECT_THAT([&] { random.weighted({1, -2}); }, names("weight 1 is -2"));
  EXPECT_THAT([&] { random.weighted({0, 0}); }, names("add up to 0"));
  EXPECT_THAT([&] { random.weighted({}); }, names("the 0 weights"));
  EXPECT_THAT([&] { random.weighted({1e308, 1e308}); }, names("add up to inf"));
}

}  // namespace
}  // namespace shardless
