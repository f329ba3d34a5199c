#pragma once

#include "cluster/wire/wire.hpp"

namespace shardless::cluster {

/// What a `BrokerWire` publishes as one NATS message. Chunks are numbered from 0 for each sender and
/// receiver.
struct WireFrame {
  enum class Kind : std::uint8_t {
    /// A piece of a message.
    chunk,
    /// Asks for a report at once.
    probe,
    /// Says which chunks are missing.
    report,
  };

  /// The numbers from `first` up to, and without, `end`.
  struct Gap {
    std::uint64_t first;
    std::uint64_t end;
  };

  /// No frame needs more beside its payload or its gaps.
  static constexpr std::size_t header_size = 47;

  Kind kind = Kind::report;
  WorkerIndex from = 0;
  /// The frame's sender has every chunk below this number.
  std::uint64_t received = 0;
  /// Grows with every chunk and probe, also a resent one. A report repeats the highest that it has seen.
  std::uint64_t serial = 0;

  std::uint64_t number = 0;
  Lane lane = 0;
  /// The bytes of the message that are in later chunks.
  std::uint64_t remaining = 0;
  std::span<const std::byte> payload{};

  /// Rising.
  std::vector<Gap> gaps{};
};

/// Replaces what `out` holds. A checksum ends the frame.
void write_frame(const WireFrame& frame, ByteWriter& out);
/// None if it is damaged. The payload points into `bytes`.
std::optional<WireFrame> read_frame(std::span<const std::byte> bytes);

}  // namespace shardless::cluster
