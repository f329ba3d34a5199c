#pragma once

#include "cell/messages/message_buffer.hpp"

#include <absl/container/flat_hash_set.h>

#include <map>

namespace shardless {

/// Messages that wait for their tick: delayed ones, and the time-outs of requests.
class Timers {
 public:
  explicit Timers(const Channels& channels) : channels_(&channels) {}

  void add(const MessageBuffers& messages);
  /// Drops the time-out of this request, if it has one.
  void cancel(RequestId request) { unanswered_.erase(request.value); }

  /// Cancelled ones included.
  std::size_t size() const { return held_; }
  std::size_t live() const { return held_ - timeouts_held_ + unanswered_.size(); }

  /// Moves those that arrive in `tick`.
  void release(std::uint64_t tick, MessageBuffers& into);

  /// Calls `visit(channel, message)` for each that will arrive unless it is cancelled.
  void each(const auto& visit) const {
    for (const auto& [tick, buffers] : by_tick_) {
      buffers.each([&](ChannelIndex channel, const MessageRef& message) {
        if (is_live(*message.envelope)) visit(channel, message);
      });
    }
  }

 private:
  bool is_live(const Envelope& envelope) const {
    return envelope.reason != ReturnReason::timed_out || unanswered_.contains(envelope.request);
  }
  void hold(ChannelIndex channel, const MessageRef& message);
  void drop_cancelled();

  const Channels* channels_;
  std::map<std::uint64_t, MessageBuffers> by_tick_;
  absl::flat_hash_set<std::uint64_t> unanswered_;
  std::size_t held_ = 0;
  std::size_t timeouts_held_ = 0;
};

}  // namespace shardless
