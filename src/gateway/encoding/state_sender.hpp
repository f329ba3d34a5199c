#pragma once

#include "gateway/encoding/bandwidth_meter.hpp"
#include "gateway/encoding/client_view.hpp"
#include "gateway/sessions/message_queue.hpp"
#include "transport/connection_server.hpp"

namespace shardless::gateway {

/// Brings one client's view up to date over its link, within its budget.
class StateSender {
 public:
  StateSender(const ReplicationSchema& replication_schema, const EntityCache& entity_cache,
              std::pmr::memory_resource& memory)
      : view(replication_schema, entity_cache, memory),
        messages(replication_schema),
        replication_schema_(&replication_schema),
        entity_cache_(&entity_cache) {}

  /// Before the view's plan: tells it what has become of earlier sections.
  void settle(protocol::Link& link, Instant now, bool has_frame);
  /// After the plan: chooses what to send, and sends what is too large for a packet as messages.
  void prepare(protocol::Link& link, std::uint64_t tick, const ViewPass& look);
  /// The link's `StateWriter`.
  std::size_t write(std::uint64_t packet, std::span<std::byte> room, SendScratch& bench);
  /// Adds what has been written.
  void count(BandwidthMeter& tally, const SendScratch& bench) const;
  /// Returns how many entities were sent.
  std::size_t finish(const protocol::Link& link, SendScratch& bench);

  /// The client has the section that came in this message.
  void on_received(std::uint64_t serial);

  ClientView view;
  MessageQueue messages;

 private:
  struct InPacket {
    std::uint64_t packet = 0;
    FrameNumber frame = 0;
    /// How much of `log_` is its own.
    std::uint32_t log_size = 0;
  };
  struct InMessage {
    std::uint64_t serial = 0;
    FrameNumber frame = 0;
    SectionLog log{};
  };

  /// Takes those out of `bench.updates`.
  void send_large_ones(protocol::Link& link, SendScratch& bench);
  bool send_as_message(protocol::Link& link, const Update& update, SendScratch& bench);
  double budget(const protocol::Link& link) const;
  void earn(std::uint32_t frames);
  void strain();
  void trim();

  const ReplicationSchema* replication_schema_;
  const EntityCache* entity_cache_;
  /// In bytes. The debt is what an entity in a message has taken beyond the credit.
  double credit_ = 0;
  double debt_ = 0;
  /// Frames until the client is told the time even if nothing has changed.
  std::int64_t quiet_frames_left_ = 0;
  std::uint32_t packets_in_beat_ = 0;
  std::uint32_t sent_in_messages_ = 0;
  /// The sections whose fate is open, the oldest first, and their logs one after the other.
  absl::InlinedVector<InPacket, 8> in_packets_;
  absl::InlinedVector<std::uint32_t, 32> log_;
  std::vector<InMessage> in_messages_;
  std::uint64_t messages_sent_ = 0;
  /// The link's count, as far as it has been passed on.
  std::uint64_t messages_dropped_ = 0;
};

}  // namespace shardless::gateway
