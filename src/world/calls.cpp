#include "world/calls.hpp"

#include "sim/edits.hpp"
#include "world/worker_state.hpp"

#include <algorithm>

namespace shardless {
namespace {

void send_call_back(WorkerState& worker, ChannelIndex channel, const Letter& call, ReturnReason reason) {
  Envelope envelope = *call.envelope;
  envelope.reason = reason;
  Outbox& outbox = worker.post.outbox;
  if (envelope.role == Envelope::Role::request) {
    // Its time-out has brought it back already, and a second copy could double what it carries.
    if (worker.environment.tick() >= envelope.sent + envelope.ticks) return;
    outbox.answered.emplace_back(EntityId{envelope.sender}, RequestId{envelope.request});
  }
  const Channels& channels = worker.environment.plan.channels;
  if (const auto returned = channels[channel].returned) {
    outbox.now.parcel(channels, *returned).add_copy({&envelope, call.value, nullptr});
  } else {
    outbox.count_dropped(channels, channel);
  }
}

}  // namespace

void OpenCalls::open(const Channels& channels, ChannelIndex channel, const Letter& letter) {
  const auto [call, is_new] = by_key_.try_emplace(letter.envelope->request, channels, channel);
  if (!is_new) return;
  call->second.add_copy(letter);
  news_.push_back(call->first);
  ++counts_[channel];
}

std::optional<Parcel> OpenCalls::close(std::uint64_t key) {
  auto call = by_key_.extract(key);
  if (call.empty()) return std::nullopt;
  --counts_[call.mapped().channel()];
  return std::move(call.mapped());
}

void OpenCalls::offer(ChannelIndex channel, const Letter& letter) {
  if (!by_key_.contains(letter.envelope->request)) offered_[channel].push_back(letter);
}

void OpenCalls::admit(const Plan& plan) {
  for (auto& [channel, letters] : std::exchange(offered_, {})) {
    const std::size_t limit = plan.services[plan.channels[channel].service.value()].options.max_open_calls;
    if (counts_[channel] + letters.size() > limit) std::ranges::sort(letters, in_canonical_order);
    for (const Letter& letter : letters) {
      if (counts_[channel] < limit) {
        open(plan.channels, channel, letter);
      } else {
        refused_.parcel(plan.channels, channel).add_copy(letter);
      }
    }
  }
}

void OpenCalls::forget_news() {
  news_.clear();
  refused_.clear();
}

void close_calls(WorkerState& worker, const TickInputs& inputs) {
  OpenCalls& calls = worker.post.calls;
  calls.refused().each([&](ChannelIndex channel, const Letter& call) {
    send_call_back(worker, channel, call, ReturnReason::service_full);
  });
  calls.forget_news();
  for (const CallEnd& end : inputs.calls_ended) {
    const std::optional<Parcel> call = calls.close(end.key);
    if (call && end.given_up)
      send_call_back(worker, call->channel(), (*call)[0], ReturnReason::service_failed);
  }
}

void send_restored_calls(WorkerState& worker) {
  if (worker.self == background_host || worker.post.calls.size() == 0) return;
  std::exchange(worker.post.calls, {}).each([&](ChannelIndex channel, const Letter& call) {
    encode_letter(worker.round.batch_for(background_host, Section::calls), worker.environment.plan.channels,
                  channel, call);
  });
}

void receive_restored_calls(WorkerState& worker) {
  const Channels& channels = worker.environment.plan.channels;
  Mailbag calls;
  worker.round.each_record(Section::calls,
                           [&](ByteReader& in, WorkerIndex) { calls.add_decoded(channels, in); });
  calls.each(
      [&](ChannelIndex channel, const Letter& call) { worker.post.calls.open(channels, channel, call); });
}

}  // namespace shardless
