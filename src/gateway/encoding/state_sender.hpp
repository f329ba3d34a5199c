#pragma once

#include "gateway/encoding/bandwidth_meter.hpp"
#include "gateway/encoding/client_view.hpp"
#include "gateway/sessions/message_queue.hpp"
#include "transport/connection_server.hpp"

namespace shardless::gateway {

/// Brings one client's view up to date over its link, within its budget.
class StateSender {
 public:
  StateSender(const ReplicationSchema& schema, const EntityCache& entities, std::pmr::memory_resource& memory)
      : view(schema, entities, memory), messages(schema), schema_(&schema), entities_(&entities) {}

  /// Before the view's plan: tells it what has become of earlier sections.
  void settle(protocol::Link& link, Instant now, bool has_frame);
  /// After the plan: chooses what to send, and sends what is too large for a packet as messages.
  void prepare(protocol::Link& link, std::uint64_t tick, const ViewPass& pass);
  /// The link's `StateWriter`.
  std::size_t write(std::uint64_t packet, std::span<std::byte> room, SendScratch& scratch);
  /// Adds what has been written.
  void count(BandwidthMeter& meter, const SendScratch& scratch) const;
  /// Returns how many entities were sent.
  std::size_t finish(const protocol::Link& link, SendScratch& scratch);

  /// Before the view's plan. The client is told, and is sent whole all that it is to have from then on.
  void enter_space(EntityId space, std::uint64_t tick);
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

  /// Takes those out of `scratch.updates`.
  void send_large_ones(protocol::Link& link, SendScratch& scratch);
  bool send_as_message(protocol::Link& link, const Update& update, SendScratch& scratch);
  double budget(const protocol::Link& link) const;
  void earn(std::uint32_t frames);
  void note_congestion();
  void trim();

  const ReplicationSchema* schema_;
  const EntityCache* entities_;
  /// In bytes. The debt is what an entity in a message has taken beyond the credit.
  double credit_ = 0;
  double debt_ = 0;
  /// Frames until the client is told the time even if nothing has changed.
  std::int64_t quiet_frames_left_ = 0;
  /// With the frame of that tick.
  std::optional<protocol::SpaceEntry> unacknowledged_space_;
  FrameNumber space_frame_ = 0;
  std::uint32_t packets_in_round_ = 0;
  std::uint32_t sent_in_messages_ = 0;
  /// The sections that are neither acknowledged nor lost yet, the oldest first, and their logs one after the
  /// other.
  absl::InlinedVector<InPacket, 8> in_packets_;
  absl::InlinedVector<std::uint32_t, 32> log_;
  std::vector<InMessage> in_messages_;
  std::uint64_t messages_sent_ = 0;
  /// The link's count, as far as it has been passed on.
  std::uint64_t messages_dropped_ = 0;
};

}  // namespace shardless::gateway
