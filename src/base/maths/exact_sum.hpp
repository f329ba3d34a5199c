#pragma once

#include <shardless/core/bytes.hpp>

#include <absl/container/inlined_vector.h>

namespace shardless {

/// Adds doubles without rounding, so the order of adding cannot show in the result.
class ExactSum {
 public:
  void add(double value) {
    // Counts, floats and lone values mostly add up without rounding. Taking away the larger term is exact,
    // so one of the two tests shows any error. After one, the tests would only be mispredicted.
    const double sum = head_ + value;
    if (!digits_.empty() || sum - head_ != value || sum - value != head_) return add_to_rest(value);
    head_ = sum;
  }
  void add(const ExactSum& other);

  /// Rounded to nearest, ties to even.
  double value() const { return digits_.empty() && not_finite_ == 0 ? head_ : rounded(); }

  void encode(ByteWriter& out) const;
  static ExactSum decode(ByteReader& in);

 private:
  using Digits = absl::InlinedVector<std::int64_t, 6>;

  std::int64_t* digits_from(int first, int count);
  void add_to_rest(double value);
  void add_to_digits(double value);
  double rounded() const;
  void count_additions(std::uint32_t count) {
    uncarried_ += count;
    if (uncarried_ >= 1U << 29U) carry();
  }
  /// Leaves every digit from 0 to 2^32 - 1, except the top one, which has the sign.
  void carry();

  /// In base 2^32. Digit n counts units of 2^(32 (n + first_) - 1074), and has room to put off its carry.
  Digits digits_;
  /// What `carry` has yet to add to them.
  double head_ = 0;
  int first_ = 0;
  std::uint32_t uncarried_ = 0;
  /// The sum of the infinities and NaNs.
  double not_finite_ = 0;
};

}  // namespace shardless
