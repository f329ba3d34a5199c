#include "base/maths/exact_sum.hpp"

#include <gmock/gmock.h>

#include <shardless/core/error.hpp>
#include <shardless/core/random.hpp>

#include <cmath>

namespace shardless {
namespace {

using Doubles = std::numeric_limits<double>;

double sum_of(const std::vector<double>& values) {
  ExactSum sum;
  for (const double value : values) sum.add(value);
  return sum.value();
}

double any_double(Random& random, int lowest_exponent, int highest_exponent) {
  const double fraction = random.uniform(-1, 1);
  return std::ldexp(fraction, static_cast<int>(random.between(lowest_exponent, highest_exponent)));
}

TEST(ExactSum, TwoNumbersAddUpAsTheHardwareAddsThem) {
  Random random{1};
  for (int trial = 0; trial < 100'000; ++trial) {
    const int scale = static_cast<int>(random.between(-1100, 950));
    const double left = any_double(random, scale, scale + 74);
    const double right = any_double(random, scale, scale + 74);
    ASSERT_EQ(sum_of({left, right}), left + right) << left << " + " << right;
  }
}

TEST(ExactSum, ItRoundsOnceToNearestWithTiesToEven) {
  EXPECT_EQ(sum_of({0x1p53, 1}), 0x1p53);
  EXPECT_EQ(sum_of({0x1p53, 1, 1, 1}), 0x1p53 + 4);
  EXPECT_EQ(sum_of({0x1p53, 1, Doubles::denorm_min()}), 0x1p53 + 2);
  EXPECT_EQ(sum_of({-0x1p53, -3, Doubles::denorm_min()}), -0x1p53 - 2);
  EXPECT_EQ(sum_of(std::vector(10, 0.1)), 1);
  EXPECT_EQ(sum_of({}), 0);
}

TEST(ExactSum, OnlyTheResultCanOverflow) {
  EXPECT_EQ(sum_of({Doubles::max(), Doubles::max(), -Doubles::max()}), Doubles::max());
  EXPECT_EQ(sum_of({-Doubles::max(), -Doubles::max()}), -Doubles::infinity());
  EXPECT_EQ(sum_of({1, Doubles::infinity()}), Doubles::infinity());
  EXPECT_TRUE(std::isnan(sum_of({Doubles::infinity(), -Doubles::infinity()})));
  EXPECT_TRUE(std::isnan(sum_of({1, Doubles::quiet_NaN()})));
}

TEST(ExactSum, WholeNumbersTravelAsBytesToo) {
  for (const std::vector<double>& values : {std::vector{3.0}, {-3.0}, {3.0, 1e300}, {-7.0, 0.5}}) {
    ExactSum sum;
    for (const double value : values) sum.add(value);
    ByteWriter out;
    sum.encode(out);
    ByteReader in{out.bytes()};
    EXPECT_EQ(ExactSum::decode(in).value(), values.front() + (values.size() > 1 ? values.back() : 0));
  }
}

TEST(ExactSum, ValuesOfAnySizeCancelExactlyAcrossPartsThatTravelAsBytes) {
  Random random{2};
  for (int trial = 0; trial < 200; ++trial) {
    std::array<ExactSum, 4> parts;
    const double rest = any_double(random, -1074, 1024);
    parts[0].add(rest);
    for (int pair = 0; pair < 100; ++pair) {
      const double value = any_double(random, -1074, 1024);
      parts.at(random.below(4U)).add(value);
      parts.at(random.below(4U)).add(-value);
    }
    ExactSum total;
    for (const ExactSum& part : parts) {
      ByteWriter out;
      part.encode(out);
      ByteReader in{out.bytes()};
      total.add(ExactSum::decode(in));
    }
    ASSERT_EQ(total.value(), rest);
  }
}

TEST(ExactSum, CarriesKeepUpWithMoreAdditionsThanADigitHasRoomFor) {
  for (const double value : {0x1.fffffffffffffp0, -0x1.fffffffffffffp0}) {
    ExactSum sum;
    sum.add(value);
    for (int doubling = 0; doubling < 60; ++doubling) sum.add(ExactSum{sum});
    EXPECT_EQ(sum.value(), value * 0x1p60);
  }
}

TEST(ExactSum, DigitsOutOfRangeAreRefused) {
  ByteWriter out;
  out.number(0.0);
  out.count(1000);
  out.count(0);
  ByteReader in{out.bytes()};
  EXPECT_THROW(ExactSum::decode(in), InputError);
}

}  // namespace
}  // namespace shardless
