#pragma once

#include "gateway/encoding/view_writer.hpp"
#include "gateway/sessions/message_queue.hpp"
#include "transport/connection_server.hpp"

namespace shardless::gateway {

/// What one thread works with while it serves clients.
struct SendScratch {
  SendScratch(const ReplicationSchema& schema, const EntityCache& entities, Tilings& tilings)
      : plan(schema, entities, tilings), writer(schema, entities, plan) {}

  void begin_frame() {
    plan.begin_frame();
    writer.begin_frame();
  }

  PlanScratch plan;
  ViewWriter writer;
  /// For `OmissionLog`.
  std::uint64_t messages_dropped = 0;
};

/// Brings one client's view up to date over its link, within its budget.
class StateSender {
 public:
  StateSender(const ReplicationSchema& schema, const EntityCache& entities, std::pmr::memory_resource& memory)
      : view(entities, memory), messages(schema), schema_(&schema), entities_(&entities) {}

  /// Before the view's plan: tells it what has become of earlier sections.
  void settle(protocol::Link& link, Instant now);
  /// After the plan. The meter may be null.
  void prepare(const protocol::Link& link, std::uint64_t tick, const SendRound& round, BandwidthMeter* meter,
               ViewWriter& writer);
  /// The link's `StateWriter`.
  std::size_t write(std::uint64_t packet, std::span<std::byte> room, ViewWriter& writer);
  /// Gives the link the entities that are too large for a packet. Returns whether there were any.
  static bool send_large_ones(protocol::Link& link, ViewWriter& writer);
  /// Returns how many entities were sent.
  std::size_t finish(const protocol::Link& link, SendScratch& scratch);

  /// Before the view's plan. The client is told, and is sent whole all that it is to have from then on.
  void enter_space(EntityId space, std::uint64_t tick);
  /// The client has the section that came in this message.
  void on_received(std::uint64_t serial);

  ClientView view;
  MessageQueue messages;

 private:
  const ReplicationSchema* schema_;
  const EntityCache* entities_;
  ByteBudget budget_;
  /// What the avatar took when it was last sent.
  std::uint32_t avatar_bytes_ = 0;
  /// Whether this round's budget has been spent.
  bool is_spent_ = false;
  /// Frames until the client is told the time even if nothing has changed.
  std::int64_t quiet_frames_left_ = 0;
  /// With the frame of that tick.
  std::optional<protocol::SpaceEntry> unacknowledged_space_;
  FrameNumber space_frame_ = 0;
  /// The link's count, as far as it has been passed on.
  std::uint64_t messages_dropped_ = 0;
};

}  // namespace shardless::gateway
