#pragma once

#include "world/transport.hpp"

#include <shardless/world/frame.hpp>

#include <map>

namespace shardless {

/// One round of the exchange, as one worker goes through it.
class Round {
 public:
  Round(Transport& transport, std::uint64_t number) : transport_(&transport), number_(number) {}

  std::uint64_t number() const { return number_; }

  /// Only workers that this was called for are sent anything.
  ByteWriter& batch_for(WorkerIndex worker) { return outgoing_[worker]; }

  void send(Bytes note, TickStatistics& statistics);

  /// Whether all has arrived.
  bool poll();

  /// In order of sender, once `poll` is true.
  std::span<const Transport::Batch> batches() const { return incoming_; }
  std::span<const Bytes> notes() const { return reduction_.notes; }

 private:
  Transport* transport_;
  std::uint64_t number_;
  std::map<WorkerIndex, ByteWriter> outgoing_;
  bool reduced_ = false;
  Transport::Reduction reduction_;
  std::vector<Transport::Batch> incoming_;
};

}  // namespace shardless
