#include "world/receipts.hpp"

#include "world/worker_state.hpp"

namespace shardless {
namespace {

/// Which letters of the parcels that one worker has sent were claimed by its own cells.
class OwnLetters {
 public:
  void add(const Mailbag& bag) {
    for (const Parcel& parcel : bag.parcels()) {
      if (parcel.may_need_receipts()) by_address_[parcel.envelopes().data()].parcel = &parcel;
    }
  }

  /// Returns false if it is another worker's.
  bool mark_claimed(const Envelope* envelope) {
    // Letters come parcel by parcel.
    if (last_ == nullptr || !last_->has(envelope)) {
      const auto after = by_address_.upper_bound(envelope);
      if (after == by_address_.begin() || !std::prev(after)->second.has(envelope)) return false;
      last_ = &std::prev(after)->second;
      last_->claimed.resize(last_->parcel->size());
    }
    last_->claimed[envelope - last_->parcel->envelopes().data()] = true;
    return true;
  }

  /// Calls `visit(channel, letter)`.
  void each_unclaimed(const Channels& channels, const auto& visit) const {
    for (const auto& [address, marks] : by_address_) {
      const Parcel& parcel = *marks.parcel;
      const ChannelPlan& plan = channels[parcel.channel()];
      if (!minds_unclaimed(plan)) continue;
      for (std::uint32_t index = 0; index < parcel.size(); ++index) {
        if ((marks.claimed.empty() || !marks.claimed[index]) &&
            needs_receipt(plan, parcel.envelopes()[index]))
          visit(parcel.channel(), parcel[index]);
      }
    }
  }

 private:
  struct Marks {
    const Parcel* parcel = nullptr;
    std::vector<bool> claimed;

    bool has(const Envelope* envelope) const {
      const auto all = parcel->envelopes();
      return !std::less{}(envelope, all.data()) && std::less{}(envelope, all.data() + all.size());
    }
  };

  std::map<const Envelope*, Marks> by_address_;
  Marks* last_ = nullptr;
};

}  // namespace

void Receipts::collect(WorkerState& worker, const Mailbag& inputs) {
  const Channels& channels = worker.environment.plan.channels;
  OwnLetters own;
  own.add(worker.post.in_flight.letters);
  if (worker.self == background_host) own.add(inputs);
  for (const auto& site : worker.sites) {
    for (const Envelope* envelope : site->data.claimed) {
      if (!own.mark_claimed(envelope)) outgoing_receipts_.push_back(identity_of(*envelope));
    }
    site->data.claimed.clear();
  }
  own.each_unclaimed(channels, [&](ChannelIndex channel, const Letter& letter) {
    if (const auto unclaimed = channels[channel].unclaimed) {
      outgoing_.letters.parcel(channels, *unclaimed).add_copy(letter);
    } else {
      outgoing_.to_count.emplace_back(channel, identity_of(*letter.envelope));
    }
  });
}

void Receipts::send(WorkerState& worker) {
  Open open = std::exchange(outgoing_, {});
  const std::vector<std::uint64_t> receipts = std::exchange(outgoing_receipts_, {});
  if (worker.self == background_host) {
    waiting_.letters.absorb(open.letters);
    waiting_.to_count.insert(waiting_.to_count.end(), open.to_count.begin(), open.to_count.end());
    receipts_.insert(receipts.begin(), receipts.end());
    return;
  }
  const auto out = [&](Section section) -> auto& { return worker.round.batch_for(background_host, section); };
  open.letters.each([&](ChannelIndex channel, const Letter& letter) {
    encode_letter(out(Section::unconfirmed), worker.environment.plan.channels, channel, letter);
  });
  for (const auto& [channel, identity] : open.to_count) {
    out(Section::unconfirmed_ids).count(channel);
    out(Section::unconfirmed_ids).number(identity);
  }
  for (const std::uint64_t receipt : receipts) out(Section::receipts).number(receipt);
}

void Receipts::receive(const WorkerState& worker) {
  const Channels& channels = worker.environment.plan.channels;
  worker.round.each_record(Section::unconfirmed,
                           [&](ByteReader& in, WorkerIndex) { waiting_.letters.add_decoded(channels, in); });
  worker.round.each_record(Section::unconfirmed_ids, [&](ByteReader& in, WorkerIndex) {
    const ChannelIndex channel = channels.read_index(in);
    waiting_.to_count.emplace_back(channel, in.number<std::uint64_t>());
  });
  worker.round.each_record(
      Section::receipts, [&](ByteReader& in, WorkerIndex) { receipts_.insert(in.number<std::uint64_t>()); });
}

void Receipts::settle(WorkerState& worker, Mailbag& unclaimed) {
  const Channels& channels = worker.environment.plan.channels;
  const auto receipts = std::exchange(receipts_, {});
  const Open open = std::exchange(waiting_, {});
  open.letters.each([&](ChannelIndex channel, const Letter& letter) {
    if (!receipts.contains(identity_of(*letter.envelope)))
      unclaimed.parcel(channels, channel).add_copy(letter);
  });
  for (const auto& [channel, identity] : open.to_count) {
    if (!receipts.contains(identity)) worker.post.outbox.count_dropped(channels, channel);
  }
}

}  // namespace shardless
