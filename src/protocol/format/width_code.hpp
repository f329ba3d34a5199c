#pragma once

#include "protocol/format/bits.hpp"

#include <utility>

namespace shardless::protocol {

/// The widths of the deltas in one run's header. The axes of a vector mostly have the same, which takes one
/// bit.
class WidthCode {
 public:
  void write(unsigned width, unsigned word_bits, BitWriter& out) {
    const bool may_repeat = std::exchange(size_, size_of(word_bits)) == size_of(word_bits);
    if (may_repeat) out.put_short(width == width_ ? 1 : 0, 1);
    if (!may_repeat || width != width_) out.put_short(width, size_);
    width_ = width;
  }

  unsigned read(unsigned word_bits, BitReader& in) {
    const bool may_repeat = std::exchange(size_, size_of(word_bits)) == size_of(word_bits);
    if (!may_repeat || in.get(1) == 0) width_ = static_cast<unsigned>(in.get(size_));
    return width_;
  }

 private:
  static constexpr unsigned size_of(unsigned word_bits) { return width_of(word_bits - 1); }

  // Of the last.
  unsigned size_ = 0;
  unsigned width_ = 0;
};

}  // namespace shardless::protocol
