#include "world/messages/open_calls.hpp"

#include "cell/phases/edits.hpp"
#include "world/tick/worker_state.hpp"

#include <algorithm>

namespace shardless {
namespace {

void send_call_back(WorkerState& worker, ChannelIndex channel, const MessageRef& call, ReturnReason reason) {
  Envelope envelope = *call.envelope;
  envelope.reason = reason;
  Outbox& outbox = worker.messaging.outbox;
  if (envelope.role == Envelope::Role::request) {
    // Its time-out has brought it back already, and a second copy could double what it carries.
    if (worker.environment.tick() >= envelope.sent + envelope.ticks) return;
    outbox.answered.emplace_back(EntityId{envelope.sender}, RequestId{envelope.request});
  }
  const Channels& channels = worker.environment.plan.channels;
  if (const auto returned = channels[channel].returned) {
    outbox.now.buffer(channels, *returned).add_copy({&envelope, call.value, nullptr});
  } else {
    outbox.count_dropped(channels, channel);
  }
}

}  // namespace

void OpenCalls::open(const Channels& channels, ChannelIndex channel, const MessageRef& message) {
  const auto [call, is_new] = by_key_.try_emplace(message.envelope->request, channels, channel);
  if (!is_new) return;
  call->second.add_copy(message);
  added_.push_back(call->first);
  ++counts_[channel];
}

std::optional<MessageBuffer> OpenCalls::close(std::uint64_t key) {
  auto call = by_key_.extract(key);
  if (call.empty()) return std::nullopt;
  --counts_[call.mapped().channel()];
  return std::move(call.mapped());
}

void OpenCalls::offer(ChannelIndex channel, const MessageRef& message) {
  if (!by_key_.contains(message.envelope->request)) offered_[channel].push_back(message);
}

void OpenCalls::admit(const GameTypes& types) {
  for (auto& [channel, messages] : std::exchange(offered_, {})) {
    const std::size_t limit = types.services[types.channels[channel].service.value()].options.max_open_calls;
    if (counts_[channel] + messages.size() > limit) std::ranges::sort(messages, in_canonical_order);
    for (const MessageRef& message : messages) {
      if (counts_[channel] < limit) {
        open(types.channels, channel, message);
      } else {
        refused_.buffer(types.channels, channel).add_copy(message);
      }
    }
  }
}

void OpenCalls::clear_added() {
  added_.clear();
  refused_.clear();
}

void close_calls(WorkerState& worker, const TickInputs& inputs) {
  OpenCalls& calls = worker.messaging.calls;
  calls.refused().each([&](ChannelIndex channel, const MessageRef& call) {
    send_call_back(worker, channel, call, ReturnReason::service_full);
  });
  calls.clear_added();
  for (const CallEnd& end : inputs.calls_ended) {
    const std::optional<MessageBuffer> call = calls.close(end.key);
    if (call && end.given_up)
      send_call_back(worker, call->channel(), (*call)[0], ReturnReason::service_failed);
  }
}

void send_restored_calls(WorkerState& worker) {
  if (worker.self == background_host || worker.messaging.calls.size() == 0) return;
  std::exchange(worker.messaging.calls, {}).each([&](ChannelIndex channel, const MessageRef& call) {
    encode_message(worker.round.batch_for(background_host, RecordKind::calls),
                   worker.environment.plan.channels, channel, call);
  });
}

void receive_restored_calls(WorkerState& worker) {
  const Channels& channels = worker.environment.plan.channels;
  MessageBuffers calls;
  worker.round.each_record(RecordKind::calls,
                           [&](ByteReader& in, WorkerIndex) { calls.add_decoded(channels, in); });
  calls.each([&](ChannelIndex channel, const MessageRef& call) {
    worker.messaging.calls.open(channels, channel, call);
  });
}

}  // namespace shardless
