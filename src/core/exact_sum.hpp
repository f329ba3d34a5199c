#pragma once

#include <shardless/core/bytes.hpp>

#include <absl/container/inlined_vector.h>

namespace shardless {

/// Adds doubles without rounding, so the order of adding cannot show in the result.
class ExactSum {
 public:
  void add(double value);
  void add(const ExactSum& other);

  /// Rounded to nearest, ties to even.
  double value() const;

  void encode(ByteWriter& out) const;
  static ExactSum decode(ByteReader& in);

 private:
  using Digits = absl::InlinedVector<std::int64_t, 6>;

  std::int64_t* digits_from(int first, int count);
  void count_additions(std::uint32_t count);
  /// Leaves every digit from 0 to 2^32 - 1, except the top one, which has the sign.
  void carry();

  /// In base 2^32. Digit n counts units of 2^(32 (n + first_) - 1074), and has room to put off its carry.
  Digits digits_;
  int first_ = 0;
  std::uint32_t uncarried_ = 0;
  /// The sum of the infinities and NaNs.
  double not_finite_ = 0;
};

}  // namespace shardless
