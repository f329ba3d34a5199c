#pragma once

#include <bit>
#include <cstdint>
#include <limits>

// Arithmetic on pairs of doubles, for the maths functions: it builds their tables at compile time and carries
// their rounding errors at run time. All of it relies on each operation being rounded by itself.
namespace shardless::maths {

static_assert(std::numeric_limits<double>::is_iec559);

/// The number high + low, good to about 104 bits.
struct DoubleDouble {
  double high = 0;
  double low = 0;

  [[nodiscard]] constexpr double rounded() const { return high + low; }
};

inline constexpr DoubleDouble pi{0x1.921fb54442d18p+1, 0x1.1a62633145c07p-53};
inline constexpr DoubleDouble ln2{0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56};
inline constexpr double infinity = std::numeric_limits<double>::infinity();

/// The only NaN that is returned. One made by an invalid operation has a different sign on x86 and on ARM.
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// 2^exponent, for -1022 to 1023.
constexpr double power_of_two(std::int64_t exponent) {
  return std::bit_cast<double>(static_cast<std::uint64_t>(exponent + 1023) << 52U);
}

/// The first `count` significant bits. The product of two such heads is exact.
constexpr double head(double x, unsigned count = 26) {
  return std::bit_cast<double>(std::bit_cast<std::uint64_t>(x) & (~std::uint64_t{0} << (53 - count)));
}

/// The same number with only `count` bits in its high part.
constexpr DoubleDouble split(DoubleDouble x, unsigned count = 26) {
  const double high = head(x.high, count);
  return {high, (x.high - high) + x.low};
}

struct NearestInteger {
  double value;
  std::int64_t integer;
};

/// The nearest whole number, for |x| < 2^51. Adding the shift pushes the fraction out of the significand.
constexpr NearestInteger nearest_whole(double x) {
  constexpr double shift = 0x1.8p52;
  const double shifted = x + shift;
  return {shifted - shift, std::bit_cast<std::int64_t>(shifted) - std::bit_cast<std::int64_t>(shift)};
}

/// a + b exactly, if a is zero or |a| >= |b|.
constexpr DoubleDouble ordered_sum(double a, double b) {
  const double sum = a + b;
  return {sum, b - (sum - a)};
}

constexpr DoubleDouble exact_sum(double a, double b) {
  const double sum = a + b;
  const double from_b = sum - a;
  return {sum, (a - (sum - from_b)) + (b - from_b)};
}

/// Dekker's product. Halves are rounded, not cut, so that all four partial products are exact.
constexpr DoubleDouble exact_product(double a, double b) {
  constexpr auto halves = [](double x) {
    const double scaled = x * (0x1p27 + 1);
    const double high = scaled - (scaled - x);
    return DoubleDouble{high, x - high};
  };
  const DoubleDouble x = halves(a);
  const DoubleDouble y = halves(b);
  const double product = a * b;
  return {product, (x.high * y.high - product) + x.high * y.low + x.low * y.high + x.low * y.low};
}

constexpr DoubleDouble operator-(DoubleDouble x) { return {-x.high, -x.low}; }

constexpr DoubleDouble operator+(DoubleDouble a, DoubleDouble b) {
  const DoubleDouble sum = exact_sum(a.high, b.high);
  return ordered_sum(sum.high, sum.low + (a.low + b.low));
}

constexpr DoubleDouble operator*(DoubleDouble a, DoubleDouble b) {
  const DoubleDouble product = exact_product(a.high, b.high);
  return ordered_sum(product.high, product.low + (a.high * b.low + a.low * b.high));
}

constexpr DoubleDouble operator/(DoubleDouble a, double b) {
  const double first = a.high / b;
  return ordered_sum(first, (a + -exact_product(first, b)).high / b);
}

/// a / b to about 75 bits, with one division. b.low must be far smaller than b.high.
constexpr DoubleDouble quotient(DoubleDouble a, DoubleDouble b) {
  const double inverse = 1 / b.rounded();
  const double first = head(a.rounded() * inverse);
  const DoubleDouble divisor = split(b);
  return {first, ((a.high - first * divisor.high) + a.low - first * divisor.low) * inverse};
}

/// x + x s/3 + x s^2/5 + ..., for |x| <= 1/64: atanh(x) when s is x^2, and atan(x) when s is -x^2.
constexpr DoubleDouble odd_series(DoubleDouble x, DoubleDouble s) {
  DoubleDouble sum;
  for (int divisor = 1; divisor < 20; divisor += 2) {
    sum = sum + x / divisor;
    x = x * s;
  }
  return sum;
}

}  // namespace shardless::maths
