#include "world/messages/timers.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>

#include <utility>

namespace shardless {

void Timers::hold(ChannelIndex channel, const MessageRef& message) {
  const Envelope& envelope = *message.envelope;
  by_tick_[envelope.sent + envelope.ticks].buffer(*channels_, channel).add_copy(message);
  ++held_;
  if (envelope.reason != ReturnReason::timed_out) return;
  unanswered_.insert(envelope.request);
  ++timeouts_held_;
}

/// Requests with long time-outs would otherwise fill memory, however quickly they are answered.
void Timers::drop_cancelled() {
  if (timeouts_held_ - unanswered_.size() <= (held_ / 2) + 1024) return;
  held_ = timeouts_held_ = 0;
  for (const auto& [tick, buffers] : std::exchange(by_tick_, {})) {
    buffers.each([&](ChannelIndex channel, const MessageRef& message) {
      if (is_live(*message.envelope)) hold(channel, message);
    });
  }
}

void Timers::add(const MessageBuffers& messages) {
  if (messages.empty()) return;
  drop_cancelled();
  messages.each([&](ChannelIndex channel, const MessageRef& message) { hold(channel, message); });
}

void Timers::release(std::uint64_t tick, MessageBuffers& into) {
  const auto due = by_tick_.extract(tick);
  if (!due) return;
  due.mapped().each([&](ChannelIndex channel, const MessageRef& message) {
    if (is_live(*message.envelope)) into.buffer(*channels_, channel).add_copy(message);
    --held_;
    if (message.envelope->reason != ReturnReason::timed_out) return;
    unanswered_.erase(message.envelope->request);
    --timeouts_held_;
  });
}

}  // namespace shardless
