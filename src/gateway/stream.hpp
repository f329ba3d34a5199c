#pragma once

#include "connection/server.hpp"
#include "gateway/message_queue.hpp"
#include "gateway/tally.hpp"
#include "gateway/view.hpp"

namespace shardless::gateway {

/// Brings one client's view up to date over its link, within its budget.
class Stream {
 public:
  Stream(const Catalogue& catalogue, const Mirror& mirror, std::pmr::memory_resource& memory)
      : view(catalogue, mirror, memory), messages(catalogue), catalogue_(&catalogue), mirror_(&mirror) {}

  /// Before the view's plan: tells it what has become of earlier sections.
  void settle(connection::Link& link, Instant now, bool has_frame);
  /// After the plan: chooses what to send, and sends what is too large for a packet as messages.
  void prepare(connection::Link& link, std::uint64_t tick, const Look& look);
  /// The link's `StateWriter`.
  std::size_t write(std::uint64_t packet, std::span<std::byte> room, Workbench& bench);
  /// Adds what has been written.
  void count(Tally& tally, const Workbench& bench) const;
  /// Returns how many entities were sent.
  std::size_t finish(const connection::Link& link, Workbench& bench);

  /// The client has the section that came in this message.
  void on_received(std::uint64_t serial);

  View view;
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
  void send_large_ones(connection::Link& link, Workbench& bench);
  bool send_as_message(connection::Link& link, const Update& update, Workbench& bench);
  double budget(const connection::Link& link) const;
  void earn(std::uint32_t frames);
  void strain();
  void trim();

  const Catalogue* catalogue_;
  const Mirror* mirror_;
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
