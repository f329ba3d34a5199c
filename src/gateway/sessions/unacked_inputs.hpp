#pragma once

#include "replication/gateway_messages.hpp"

#include <absl/container/flat_hash_set.h>

#include <deque>

namespace shardless::gateway {

using replication::BatchAck;
using replication::ClientEvent;
using replication::GatewayId;
using replication::InputBatch;
using replication::OutboundMessage;
using replication::ResumeState;
using replication::SharedBatch;
using replication::TickAck;

/// All that a gateway must remember of the ticks that a crash could take back: its clients' events, to hand
/// them in again, and what it has published, so as not to do that twice.
class UnackedInputs {
 public:
  static constexpr std::size_t max_bytes = std::size_t{256} << 20U;

  explicit UnackedInputs(GatewayId gateway) : gateway_(gateway) {}

  void add(ClientEvent event, std::span<const std::byte> bytes = {});
  bool is_full(std::size_t bytes_to_come = 0) const { return bytes_ + bytes_to_come > max_bytes; }
  std::size_t bytes() const { return bytes_; }
  /// How many have been published and are not durable yet.
  std::size_t ticks() const { return ticks_.size(); }

  /// Those that have not been uploaded in this epoch.
  std::vector<SharedBatch> take_new();
  /// Begins an epoch. None if no tick has come yet.
  std::optional<ResumeState> rewind();

  /// Call it for each tick of an epoch in order. Returns whether the tick had other inputs when it was
  /// published.
  bool confirm(std::uint64_t tick, const TickAck& ack);
  /// For the messages of that tick. It is true once for each.
  bool is_new(const OutboundMessage& message);
  /// Whether that tick has come for the first time.
  bool is_first_run() const { return is_first_run_; }

 private:
  struct Tick {
    std::uint64_t input_hash = 0;
    std::vector<BatchAck> batch_acks{};
    absl::flat_hash_set<std::uint64_t> message_hashes{};
  };

  void forget_up_to(std::uint64_t durable);

  GatewayId gateway_;
  std::deque<std::shared_ptr<InputBatch>> batches_;
  std::uint64_t last_serial_ = 0;
  std::uint64_t uploaded_ = 0;
  /// The last batch takes more events until it has been uploaded once. From then on another thread may read
  /// it.
  bool is_open_ = false;
  std::size_t bytes_ = 0;

  /// From after `durable_` to `published_`.
  std::map<std::uint64_t, Tick> ticks_;
  std::optional<std::uint64_t> published_;
  std::uint64_t durable_ = 0;
  std::uint64_t current_ = 0;
  bool is_first_run_ = false;
};

}  // namespace shardless::gateway
