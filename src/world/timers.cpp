#include "world/timers.hpp"

#include <shardless/core/error.hpp>

#include <fmt/core.h>

#include <utility>

namespace shardless {

void Timers::hold(ChannelIndex channel, const Letter& letter) {
  const Envelope& envelope = *letter.envelope;
  by_tick_[envelope.sent + envelope.ticks].parcel(*channels_, channel).add_copy(letter);
  ++held_;
  if (envelope.reason != ReturnReason::timed_out) return;
  unanswered_.insert(envelope.request);
  ++timeouts_held_;
}

/// Requests with long time-outs would otherwise fill memory, however quickly they are answered.
void Timers::drop_cancelled() {
  if (timeouts_held_ - unanswered_.size() <= (held_ / 2) + 1024) return;
  held_ = timeouts_held_ = 0;
  for (const auto& [tick, bag] : std::exchange(by_tick_, {})) {
    bag.each([&](ChannelIndex channel, const Letter& letter) {
      if (is_live(*letter.envelope)) hold(channel, letter);
    });
  }
}

void Timers::add(const Mailbag& letters) {
  if (letters.empty()) return;
  drop_cancelled();
  letters.each([&](ChannelIndex channel, const Letter& letter) { hold(channel, letter); });
}

void Timers::release(std::uint64_t tick, Mailbag& into) {
  const auto due = by_tick_.extract(tick);
  if (!due) return;
  due.mapped().each([&](ChannelIndex channel, const Letter& letter) {
    if (is_live(*letter.envelope)) into.parcel(*channels_, channel).add_copy(letter);
    --held_;
    if (letter.envelope->reason != ReturnReason::timed_out) return;
    unanswered_.erase(letter.envelope->request);
    --timeouts_held_;
  });
}

}  // namespace shardless
