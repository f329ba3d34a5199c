#include "world/messages/receipts.hpp"

#include "world/tick/worker_state.hpp"

namespace shardless {
namespace {

/// Which of the messages that one worker has sent were claimed by its own cells.
class OwnMessages {
 public:
  void add(const MessageBuffers& buffers) {
    for (const MessageBuffer& buffer : buffers.buffers()) {
      if (buffer.may_need_receipts()) by_address_[buffer.envelopes().data()].buffer = &buffer;
    }
  }

  /// Returns false if it is another worker's.
  bool mark_claimed(const Envelope* envelope) {
    // Messages come buffer by buffer.
    if (last_ == nullptr || !last_->has(envelope)) {
      const auto after = by_address_.upper_bound(envelope);
      if (after == by_address_.begin() || !std::prev(after)->second.has(envelope)) return false;
      last_ = &std::prev(after)->second;
      last_->claimed.resize(last_->buffer->size());
    }
    last_->claimed[envelope - last_->buffer->envelopes().data()] = true;
    return true;
  }

  /// Calls `visit(channel, message)`.
  void each_unclaimed(const Channels& channels, const auto& visit) const {
    for (const auto& [address, marks] : by_address_) {
      const MessageBuffer& buffer = *marks.buffer;
      const ChannelPlan& plan = channels[buffer.channel()];
      if (!tracks_unclaimed(plan)) continue;
      for (std::uint32_t index = 0; index < buffer.size(); ++index) {
        if ((marks.claimed.empty() || !marks.claimed[index]) &&
            needs_receipt(plan, buffer.envelopes()[index]))
          visit(buffer.channel(), buffer[index]);
      }
    }
  }

 private:
  struct Marks {
    const MessageBuffer* buffer = nullptr;
    std::vector<bool> claimed;

    bool has(const Envelope* envelope) const {
      const auto all = buffer->envelopes();
      return !std::less{}(envelope, all.data()) && std::less{}(envelope, all.data() + all.size());
    }
  };

  std::map<const Envelope*, Marks> by_address_;
  Marks* last_ = nullptr;
};

}  // namespace

void Receipts::collect(WorkerState& worker, const MessageBuffers& inputs) {
  const Channels& channels = worker.environment.plan.channels;
  OwnMessages own;
  own.add(worker.messaging.in_flight.messages);
  if (worker.self == background_host) own.add(inputs);
  for (const auto& cell : worker.owned_cells) {
    for (const Envelope* envelope : cell->data.claimed) {
      if (!own.mark_claimed(envelope)) outgoing_receipts_.push_back(identity_of(*envelope));
    }
    cell->data.claimed.clear();
  }
  own.each_unclaimed(channels, [&](ChannelIndex channel, const MessageRef& message) {
    if (const auto unclaimed = channels[channel].unclaimed) {
      outgoing_.messages.buffer(channels, *unclaimed).add_copy(message);
    } else {
      outgoing_.to_count.emplace_back(channel, identity_of(*message.envelope));
    }
  });
}

void Receipts::send(WorkerState& worker) {
  PendingReceipt open = std::exchange(outgoing_, {});
  const std::vector<std::uint64_t> receipts = std::exchange(outgoing_receipts_, {});
  if (worker.self == background_host) {
    waiting_.messages.absorb(open.messages);
    waiting_.to_count.insert(waiting_.to_count.end(), open.to_count.begin(), open.to_count.end());
    receipts_.insert(receipts.begin(), receipts.end());
    return;
  }
  const auto out = [&](RecordKind kind) -> auto& { return worker.round.batch_for(background_host, kind); };
  open.messages.each([&](ChannelIndex channel, const MessageRef& message) {
    encode_message(out(RecordKind::unconfirmed), worker.environment.plan.channels, channel, message);
  });
  for (const auto& [channel, identity] : open.to_count) {
    out(RecordKind::unconfirmed_ids).count(channel);
    out(RecordKind::unconfirmed_ids).number(identity);
  }
  for (const std::uint64_t receipt : receipts) out(RecordKind::receipts).number(receipt);
}

void Receipts::receive(const WorkerState& worker) {
  const Channels& channels = worker.environment.plan.channels;
  worker.round.each_record(RecordKind::unconfirmed,
                           [&](ByteReader& in, WorkerIndex) { waiting_.messages.add_decoded(channels, in); });
  worker.round.each_record(RecordKind::unconfirmed_ids, [&](ByteReader& in, WorkerIndex) {
    const ChannelIndex channel = channels.read_index(in);
    waiting_.to_count.emplace_back(channel, in.number<std::uint64_t>());
  });
  worker.round.each_record(RecordKind::receipts, [&](ByteReader& in, WorkerIndex) {
    receipts_.insert(in.number<std::uint64_t>());
  });
}

void Receipts::finish(WorkerState& worker, MessageBuffers& unclaimed) {
  const Channels& channels = worker.environment.plan.channels;
  const auto receipts = std::exchange(receipts_, {});
  const PendingReceipt open = std::exchange(waiting_, {});
  open.messages.each([&](ChannelIndex channel, const MessageRef& message) {
    if (!receipts.contains(identity_of(*message.envelope)))
      unclaimed.buffer(channels, channel).add_copy(message);
  });
  for (const auto& [channel, identity] : open.to_count) {
    if (!receipts.contains(identity)) worker.messaging.outbox.count_dropped(channels, channel);
  }
}

}  // namespace shardless
