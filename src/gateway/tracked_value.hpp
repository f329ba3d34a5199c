#pragma once

#include "protocol/format/quantiser.hpp"

namespace shardless::gateway {

/// Counts the ticks that a gateway has had entities for, from 1.
using FrameNumber = std::uint32_t;

/// One leaf of one entity, with a bound on how far it has moved of late. A client that holds its value of any
/// frame since an acknowledged one needs only so many of its lowest bits, so neither side keeps earlier
/// values.
class TrackedValue {
 public:
  /// No bound is known across more frames.
  static constexpr FrameNumber horizon = 128;

  TrackedValue() = default;
  TrackedValue(std::uint64_t value, FrameNumber frame)
      : value_(value), changed_(frame), jumped_at_(frame), jumps_(unbounded) {}

  std::uint64_t value() const { return value_; }
  FrameNumber changed() const { return changed_; }

  /// At most once in a frame. Returns whether the value is another.
  bool set(std::uint64_t value, unsigned bits, FrameNumber frame) {
    if (value == value_) return false;
    const std::int64_t step = protocol::sign_extended(value - value_, bits);
    const std::uint64_t length =
        step < 0 ? 0 - static_cast<std::uint64_t>(step) : static_cast<std::uint64_t>(step);
    const auto stride = static_cast<std::uint32_t>(std::min<std::uint64_t>(length, unbounded));
    const std::uint32_t usual = std::max(strides_[0], strides_[1]);
    if (const FrameNumber periods = (frame / horizon) - (changed_ / horizon); periods != 0)
      strides_ = {0, periods == 1 ? strides_[0] : 0};
    // A second long step in a row is taken for a new speed.
    if (stride / 4 > usual && jumped_at_ != changed_) {
      const std::uint64_t earlier = frame - std::exchange(jumped_at_, frame) > horizon ? 0 : jumps_;
      jumps_ = static_cast<std::uint32_t>(std::min<std::uint64_t>(earlier + stride, unbounded));
    } else {
      strides_[0] = std::max(strides_[0], stride);
    }
    value_ = value;
    changed_ = frame;
    return true;
  }

  /// How many bits tell the value from all that it has had since `base`, if it has changed. 0: unknown.
  unsigned width_since(FrameNumber base) const {
    const FrameNumber steps = changed_ - base;
    const std::uint64_t stride = std::max(strides_[0], strides_[1]);
    const std::uint64_t first = jumped_at_ > base ? std::max<std::uint64_t>(jumps_, stride) : stride;
    if (steps > horizon || first == unbounded) return 0;
    return protocol::width_of(first + (stride * (steps - 1))) + 1;
  }

 private:
  static constexpr std::uint32_t unbounded = UINT32_MAX;

  std::uint64_t value_ = 0;
  FrameNumber changed_ = 0;
  /// Steps that are far longer than the others are added up apart, so that a teleport or a wrap does not
  /// widen the updates that follow it.
  FrameNumber jumped_at_ = 0;
  std::uint32_t jumps_ = 0;
  /// The longest of the others, in this period of `horizon` frames and in the one before.
  std::array<std::uint32_t, 2> strides_{};
};

}  // namespace shardless::gateway
