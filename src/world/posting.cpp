#include "world/posting.hpp"

#include <shardless/core/error.hpp>

namespace shardless {
namespace {

/// Within one worker a letter is copied to `here`, and never serialised.
void pass_to(WorkerState& worker, WorkerIndex to, Section section, ChannelIndex channel, const Letter& letter,
             Mailbag& here) {
  const Channels& channels = worker.environment.plan.channels;
  if (to == worker.self) {
    here.parcel(channels, channel).add_copy(letter);
  } else {
    encode_letter(worker.round.batch_for(to, section), channels, channel, letter);
  }
}

void receive_into(const WorkerState& worker, Section section, Mailbag& bag) {
  worker.round.each_record(
      section, [&](ByteReader& in, WorkerIndex) { bag.add_decoded(worker.environment.plan.channels, in); });
}

void send_unconfirmed(WorkerState& worker, const Mailbag& delivered) {
  for (const Parcel& parcel : delivered.parcels()) {
    const ChannelPlan& plan = worker.environment.plan.channels[parcel.channel()];
    for (std::uint32_t index = 0; plan.unclaimed && index < parcel.size(); ++index) {
      if (needs_receipt(plan, *parcel[index].envelope))
        pass_to(worker, background_host, Section::unconfirmed, *plan.unclaimed, parcel[index],
                worker.post.unconfirmed);
    }
  }
}

void receive_unconfirmed(WorkerState& worker) {
  Post& post = worker.post;
  receive_into(worker, Section::unconfirmed, post.unconfirmed);
  absl::flat_hash_set<std::uint64_t> receipts;
  worker.round.each_record(Section::receipts,
                           [&](ByteReader& in, WorkerIndex) { receipts.insert(in.number<std::uint64_t>()); });
  Mailbag unclaimed;
  std::exchange(post.unconfirmed, {}).each([&](ChannelIndex channel, const Letter& letter) {
    if (!receipts.contains(identity_of(*letter.envelope)))
      unclaimed.parcel(worker.environment.plan.channels, channel).add_copy(letter);
  });
  post.in_flight.absorb(unclaimed);
}

void send_timeouts(WorkerState& worker) {
  Outbox& outbox = worker.post.outbox;
  Mailbag own;
  std::exchange(outbox.timeouts, {}).each([&](ChannelIndex channel, const Letter& letter) {
    pass_to(worker, worker.layout.owner(EntityId{letter.envelope->sender}), Section::timeouts, channel,
            letter, own);
  });
  worker.post.timeouts.add(own);
  for (const auto& [requester, request] : std::exchange(outbox.answered, {}))
    encode(worker.round.batch_for(worker.layout.owner(requester), Section::answered), request);
}

void receive_timeouts(WorkerState& worker) {
  Post& post = worker.post;
  Mailbag timeouts;
  receive_into(worker, Section::timeouts, timeouts);
  post.timeouts.add(timeouts);
  worker.round.each_record(Section::answered,
                           [&](ByteReader& in, WorkerIndex) { post.timeouts.cancel(decode<RequestId>(in)); });
  Mailbag due;
  post.timeouts.release(worker.environment.tick() + 1, due);
  post.in_flight.absorb(due);
}

void send_tallies(WorkerState& worker) {
  if (worker.self == background_host) return;
  std::vector<PartialTally>& tallies = worker.post.outbox.tallies;
  for (std::size_t tally = 0; tally < tallies.size(); ++tally) {
    if (tallies[tally].empty()) continue;
    ByteWriter& out = worker.round.batch_for(background_host, Section::tallies);
    out.count(tally);
    tallies[tally].encode(out);
  }
  tallies.clear();
}

void receive_tallies(WorkerState& worker) {
  const std::vector<TallyPlan>& plans = worker.environment.plan.tallies;
  Outbox& outbox = worker.post.outbox;
  worker.round.each_record(Section::tallies, [&](ByteReader& in, WorkerIndex) {
    const std::uint64_t tally = in.count();
    if (tally >= plans.size()) throw InputError("damaged data: there is no such tally");
    outbox.tally(tally).absorb(in);
  });
  for (std::size_t tally = 0; tally < plans.size(); ++tally)
    worker.environment.totals[tally] = outbox.tally(tally).finish(plans[tally].name);
  outbox.tallies.clear();
}

/// The worker that must see the letter before the second round, which may be this one.
WorkerIndex home_of(const WorkerState& worker, const ChannelPlan& plan, const Envelope& envelope) {
  const Heading heading = heading_of(plan, envelope);
  if (heading.route == Route::entity && worker.post.directory.site_of({heading.target}) == nullptr)
    return worker.layout.owner(EntityId{heading.target});
  if (heading.is_subscribed_to() && !worker.environment.plan.may_reach_cells(plan, heading.route))
    return worker.layout.owner(EntityId{heading.key()});
  return worker.self;
}

void send_to_homes(WorkerState& worker) {
  const Channels& channels = worker.environment.plan.channels;
  for (const Parcel& parcel : worker.post.in_flight.parcels()) {
    std::vector<bool>& sent = worker.post.sent_home.emplace_back(parcel.size());
    for (std::uint32_t index = 0; index < parcel.size(); ++index) {
      const WorkerIndex home = home_of(worker, channels[parcel.channel()], *parcel[index].envelope);
      if (home == worker.self) continue;
      encode_letter(worker.round.batch_for(home, Section::letters), channels, parcel.channel(),
                    parcel[index]);
      sent[index] = true;
    }
  }
}

}  // namespace

void collect_post(WorkerState& worker) {
  for (const auto& site : worker.sites) worker.post.outbox.absorb(site->data.outbox);
  if (worker.environment.plan.channels.size() == 0) return;
  worker.post.directory.announce(worker);
  worker.post.interests.announce(worker);
}

void send_post(WorkerState& worker, const Mailbag& inputs) {
  Post& post = worker.post;
  send_unconfirmed(worker, post.in_flight);
  if (worker.self == background_host) send_unconfirmed(worker, inputs);
  for (const std::uint64_t receipt : std::exchange(post.outbox.receipts, {}))
    worker.round.batch_for(background_host, Section::receipts).number(receipt);

  worker.environment.cell_topics.clear();
  post.sent_home.clear();
  post.relayed.clear();
  post.received.clear();
  post.in_flight.clear();
  post.delayed.add(std::exchange(post.outbox.delayed, {}));
  post.delayed.release(worker.environment.tick() + 1, post.in_flight);
  post.in_flight.absorb(post.outbox.now);
  if (worker.layout.workers() > 1) send_to_homes(worker);
  send_timeouts(worker);
  send_tallies(worker);
  if (worker.self == background_host)
    worker.environment.globals.encode_changes(worker.round.note(Section::globals));
  if (std::exchange(post.outbox.ends_run, false)) worker.round.note(Section::end_of_run).number(true);
}

void settle_addresses(WorkerState& worker) {
  if (worker.environment.plan.channels.size() == 0) return;
  worker.post.directory.settle(worker);
  worker.post.interests.settle(worker);
}

void receive_post(WorkerState& worker) {
  worker.round.each_record(Section::letters, [&](ByteReader& in, WorkerIndex from) {
    worker.post.relayed[from].add_decoded(worker.environment.plan.channels, in);
  });
  receive_timeouts(worker);
  if (worker.self == background_host) {
    receive_unconfirmed(worker);
    receive_tallies(worker);
  }
  worker.round.each_record(Section::globals,
                           [&](ByteReader& in, WorkerIndex) { worker.environment.globals.publish(in); });
  worker.ended = false;
  worker.round.each_record(Section::end_of_run,
                           [&](ByteReader& in, WorkerIndex) { worker.ended = in.number<bool>(); });
  worker.statistics.messages = worker.post.in_flight.size();
}

}  // namespace shardless
