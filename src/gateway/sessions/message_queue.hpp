#pragma once

#include "protocol/reliability/link.hpp"
#include "replication/replication_schema.hpp"

#include <deque>

namespace shardless::gateway {

using replication::ReplicationSchema;

/// A message that is framed once for all its clients.
struct FramedMessage {
  explicit FramedMessage(Bytes whole) : bytes(std::move(whole)) {}
  FramedMessage(const FramedMessage&) = delete;
  FramedMessage& operator=(const FramedMessage&) = delete;
  ~FramedMessage() = default;

  const Bytes bytes;
  const protocol::MessageFrame frame{bytes};
};

/// The reliable messages for one client that its link has no room for yet. Without it, one sender's burst
/// would end the connections of all who are sent it.
class MessageQueue {
 public:
  static constexpr std::size_t max_bytes = std::size_t{16} << 20U;
  /// A client that takes nothing for so long is given all that waits, which overflows its link.
  static constexpr double max_stall_seconds = 2;

  explicit MessageQueue(const ReplicationSchema& schema);

  void send(protocol::Link& link, const std::shared_ptr<const FramedMessage>& message);
  /// Call it once for each frame, before `send`.
  void advance(protocol::Link& link) {
    if (waiting_) flush(link);
  }

 private:
  struct Waiting {
    std::deque<std::shared_ptr<const FramedMessage>> messages;
    std::size_t bytes = 0;
    /// The link's queue after the last turn, and for how many turns it has not shrunk.
    std::size_t in_link = 0;
    std::uint32_t stalled_frames = 0;
  };

  bool fits(const protocol::Link& link, const FramedMessage& message) const;
  void flush(protocol::Link& link);

  std::uint32_t room_;
  std::uint32_t max_stalled_frames_;
  std::unique_ptr<Waiting> waiting_;
};

}  // namespace shardless::gateway
