#pragma once

#include "base/system/time.hpp"
#include "protocol/reliability/link_header.hpp"
#include "protocol/sequence_window.hpp"

namespace shardless::protocol {

/// Which of the peer's packets have come, and which of them it may still need an acknowledgement of.
class AckTracker {
 public:
  using Bits = std::array<std::byte, Acknowledgement::max_bytes>;

  /// The whole number of a packet, which now counts as seen. Nothing for a duplicate or one that is too old.
  std::optional<std::uint64_t> admit(std::uint16_t low_bits, Instant now) {
    const std::int64_t wide = widen<16>(low_bits, seen_.newest());
    const auto number = static_cast<std::uint64_t>(wide);
    if (wide < 0 || !seen_.is_new(number)) return std::nullopt;
    if (number >= end_) {
      end_ = number + 1;
      newest_arrived_at_ = now;
    }
    seen_.add(number);
    unconfirmed_ = std::min(unconfirmed_, number);
    return number;
  }

  void accept(std::uint64_t number) { accepted_.add(number); }

  /// One past the newest number.
  std::uint64_t end() const { return end_; }

  /// The peer has had an acknowledgement that told all there is to tell of the numbers below `end`.
  void confirm(std::uint64_t end) { unconfirmed_ = std::max(unconfirmed_, end); }

  Acknowledgement acknowledgement(Instant now, Bits& bits) const {
    const std::uint64_t count = std::min(end_ - unconfirmed_, SequenceWindow::size);
    const auto delay = std::chrono::floor<std::chrono::milliseconds>(now - newest_arrived_at_).count();
    return {static_cast<std::uint16_t>(end_ - 1),
            static_cast<std::uint8_t>(std::clamp<std::int64_t>(delay, 0, Acknowledgement::unknown_delay)),
            newest_bits((count + 7) / 8, bits)};
  }

  /// Writes so many bytes of an acknowledgement's bits.
  ByteView newest_bits(std::size_t bytes, Bits& bits) const {
    for (std::size_t done = 0; done < bytes; done += sizeof(std::uint64_t)) {
      const std::uint64_t word = 8 * done < end_ ? accepted_.back_from(end_ - 1 - (8 * done)) : 0;
      std::memcpy(&bits[done], &word, sizeof word);
    }
    return std::span{bits}.first(bytes);
  }

 private:
  std::uint64_t end_ = 0;
  std::uint64_t unconfirmed_ = 0;
  Instant newest_arrived_at_;
  SequenceWindow seen_;
  SequenceWindow accepted_;
};

}  // namespace shardless::protocol
