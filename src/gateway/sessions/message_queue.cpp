#include "gateway/sessions/message_queue.hpp"

#include "transport/ticket.hpp"

namespace shardless::gateway {
namespace {

/// For the engine's own short messages, which do not wait in the queue.
constexpr std::size_t spare_link_bytes = std::size_t{16} << 10U;

}  // namespace

MessageQueue::MessageQueue(const ReplicationSchema& schema)
    : room_(static_cast<std::uint32_t>(transport::link_options(schema.protocol()).max_send_queue -
                                       spare_link_bytes)),
      max_stalled_frames_(static_cast<std::uint32_t>(schema.ticks_in(max_stall_seconds))) {}

bool MessageQueue::fits(const protocol::Link& link, const FramedMessage& message) const {
  return link.statistics().send_queue + message.bytes.size() <= room_;
}

void MessageQueue::send(protocol::Link& link, const std::shared_ptr<const FramedMessage>& message) {
  if (!waiting_ && fits(link, *message)) {
    link.send(protocol::LinkChannel::reliable, message->frame);
    return;
  }
  if (!waiting_) waiting_ = std::make_unique<Waiting>();
  waiting_->messages.push_back(message);
  waiting_->bytes += message->bytes.size();
  if (waiting_->bytes > max_bytes) flush(link);
}

void MessageQueue::flush(protocol::Link& link) {
  auto& [messages, bytes, in_link, stalled_frames] = *waiting_;
  stalled_frames = link.statistics().send_queue < in_link ? 0 : stalled_frames + 1;
  const bool gives_up = bytes > max_bytes || stalled_frames > max_stalled_frames_;
  for (; !messages.empty() && (gives_up || fits(link, *messages.front())); messages.pop_front()) {
    link.send(protocol::LinkChannel::reliable, messages.front()->frame);
    bytes -= messages.front()->bytes.size();
  }
  in_link = link.statistics().send_queue;
  if (messages.empty()) waiting_.reset();
}

}  // namespace shardless::gateway
