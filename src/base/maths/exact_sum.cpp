#include "base/maths/exact_sum.hpp"

#include <shardless/core/error.hpp>

#include <algorithm>
#include <cmath>
#include <utility>

namespace shardless {
namespace {

__extension__ using Uint128 = unsigned __int128;

constexpr int lowest_exponent = -1074;
constexpr std::uint64_t digit_mask = UINT32_MAX;
/// Enough for 2^64 times the largest double.
constexpr std::uint64_t most_digits = 70;

}  // namespace

std::int64_t* ExactSum::digits_from(int first, int count) {
  if (digits_.empty()) first_ = first;
  if (first < first_) {
    digits_.insert(digits_.begin(), static_cast<std::size_t>(first_ - first), 0);
    first_ = first;
  }
  const auto offset = static_cast<std::size_t>(first - first_);
  if (digits_.size() < offset + count) digits_.resize(offset + count);
  return digits_.data() + offset;
}

void ExactSum::carry() {
  if (head_ != 0) add_to_digits(std::exchange(head_, 0));
  uncarried_ = 0;
  for (std::size_t digit = 0; digit < digits_.size(); ++digit) {
    const std::int64_t over = digits_[digit] >> 32U;
    if (digit + 1 == digits_.size()) {
      if (over == 0 || over == -1) return;
      digits_.push_back(0);
    }
    digits_[digit] &= static_cast<std::int64_t>(digit_mask);
    digits_[digit + 1] += over;
  }
}

void ExactSum::add_to_rest(double value) {
  if (!std::isfinite(value)) {
    not_finite_ += value;
  } else if (value != 0) {
    add_to_digits(value);
    count_additions(1);
  }
}

void ExactSum::add_to_digits(double value) {
  const auto bits = std::bit_cast<std::uint64_t>(value);
  const auto exponent = static_cast<unsigned>((bits >> 52U) & 0x7ffU);
  const std::uint64_t mantissa = (bits & ((1ULL << 52U) - 1)) | (exponent == 0 ? 0 : 1ULL << 52U);
  const unsigned place = exponent == 0 ? 0 : exponent - 1;
  const Uint128 shifted = Uint128{mantissa} << (place % 32);
  std::int64_t* digits = digits_from(static_cast<int>(place / 32), 3);
  for (unsigned digit = 0; digit < 3; ++digit) {
    const auto part = static_cast<std::int64_t>((shifted >> (32 * digit)) & digit_mask);
    digits[digit] += value < 0 ? -part : part;
  }
}

void ExactSum::add(const ExactSum& other) {
  not_finite_ += other.not_finite_;
  add(other.head_);
  if (other.digits_.empty()) return;
  std::int64_t* digits = digits_from(other.first_, static_cast<int>(other.digits_.size()));
  for (const std::int64_t digit : other.digits_) *digits++ += digit;
  count_additions(other.uncarried_ + 1);
}

double ExactSum::rounded() const {
  if (std::isnan(not_finite_)) return std::numeric_limits<double>::quiet_NaN();
  if (not_finite_ != 0) return not_finite_;
  ExactSum size = *this;
  size.carry();
  Digits& digits = size.digits_;
  const bool negative = !digits.empty() && digits.back() < 0;
  if (negative) {
    for (std::int64_t& digit : digits) digit = -digit;
    size.carry();
  }
  while (!digits.empty() && digits.back() == 0) digits.pop_back();

  // Three digits hold more than a double can; of the rest it only matters whether they are zero.
  const std::size_t dropped = digits.size() - std::min<std::size_t>(digits.size(), 3);
  Uint128 top = 0;
  for (std::size_t digit = digits.size(); digit > dropped; --digit)
    top = (top << 32U) | static_cast<std::uint64_t>(digits[digit - 1]);
  if (std::any_of(digits.data(), digits.data() + dropped, [](std::int64_t digit) { return digit != 0; }))
    top |= 1U;
  const double nearest = std::ldexp(static_cast<double>(top),
                                    (32 * (size.first_ + static_cast<int>(dropped))) + lowest_exponent);
  return negative ? -nearest : nearest;
}

void ExactSum::encode(ByteWriter& out) const {
  ExactSum carried = *this;
  carried.carry();
  out.number(not_finite_);
  out.count(static_cast<std::uint64_t>(carried.first_));
  out.count(carried.digits_.size());
  for (const std::int64_t digit : carried.digits_) out.number(digit);
}

ExactSum ExactSum::decode(ByteReader& in) {
  ExactSum sum;
  sum.not_finite_ = in.number<double>();
  const std::uint64_t first = in.count();
  sum.digits_.resize(in.length());
  bool sound = first <= most_digits && first + sum.digits_.size() <= most_digits;
  for (std::int64_t& digit : sum.digits_) {
    digit = in.number<std::int64_t>();
    sound = sound && (digit >> 32U == 0 || digit >> 32U == -1);
  }
  if (!sound) throw InputError("damaged data: a sum is out of range");
  sum.first_ = static_cast<int>(first);
  return sum;
}

}  // namespace shardless
