#pragma once

#include "transport/socket.hpp"

#include <shardless/core/random.hpp>

namespace shardless::transport {

/// What a path does to each datagram, in one direction.
struct PathConditions {
  Duration delay{};
  /// Up to this much more or less delay, evenly spread. It reorders datagrams that are closer together.
  Duration jitter{};
  double loss = 0;
  double duplication = 0;
  /// The chance of being held back for `reordering_delay` more.
  double reordering = 0;
  Duration reordering_delay = std::chrono::milliseconds{50};

  /// Throws `InputError` for a negative time, or a chance outside 0 to 1.
  void check() const;
};

/// Holds datagrams until they are due. Once it has been as full as it gets, it allocates nothing.
class DelayLine {
 public:
  static constexpr std::size_t max_held = std::size_t{1} << 20U;

  void push(const Address& peer, ByteView bytes, Instant now, const PathConditions& conditions,
            Random& random);
  /// Moves what is due to the end of `out`.
  void take_due(Instant now, Datagrams& out);
  /// Moves what is held for one peer, due or not.
  void take_all_of(const Address& peer, Datagrams& out);
  /// How many found it full.
  std::uint64_t dropped() const { return dropped_; }

 private:
  struct DelayedDatagram {
    Address peer;
    Bytes bytes;
  };
  struct Delivery {
    Instant due;
    std::uint64_t order;
    std::size_t slot;

    bool operator>(const Delivery& other) const {
      return due != other.due ? due > other.due : order > other.order;
    }
  };

  void hold(const Address& peer, ByteView bytes, Instant due);
  void release(const Delivery& delivery, Datagrams& out);

  std::vector<Delivery> heap_;
  std::vector<DelayedDatagram> slots_;
  std::vector<std::size_t> free_slots_;
  std::uint64_t pushed_ = 0;
  std::uint64_t dropped_ = 0;
};

}  // namespace shardless::transport
