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

void keep_unconfirmed(WorkerState& worker, const Mailbag& delivered) {
  const Channels& channels = worker.environment.plan.channels;
  for (const Parcel& parcel : delivered.parcels()) {
    const ChannelPlan& plan = channels[parcel.channel()];
    for (std::uint32_t index = 0; plan.unclaimed && index < parcel.size(); ++index) {
      if (needs_receipt(plan, *parcel[index].envelope))
        worker.post.to_confirm.parcel(channels, *plan.unclaimed).add_copy(parcel[index]);
    }
  }
}

void send_unconfirmed(WorkerState& worker) {
  Post& post = worker.post;
  std::exchange(post.to_confirm, {}).each([&](ChannelIndex channel, const Letter& letter) {
    pass_to(worker, background_host, Section::unconfirmed, channel, letter, post.unconfirmed);
  });
  for (const std::uint64_t receipt : std::exchange(post.outbox.receipts, {}))
    worker.round.batch_for(background_host, Section::receipts).number(receipt);
}

void receive_unconfirmed(WorkerState& worker) {
  receive_into(worker, Section::unconfirmed, worker.post.unconfirmed);
  worker.round.each_record(Section::receipts, [&](ByteReader& in, WorkerIndex) {
    worker.post.receipts.insert(in.number<std::uint64_t>());
  });
}

void release_unclaimed(WorkerState& worker, Mailbag& into) {
  const auto receipts = std::exchange(worker.post.receipts, {});
  std::exchange(worker.post.unconfirmed, {}).each([&](ChannelIndex channel, const Letter& letter) {
    if (!receipts.contains(identity_of(*letter.envelope)))
      into.parcel(worker.environment.plan.channels, channel).add_copy(letter);
  });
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
}

void finish_tallies(WorkerState& worker) {
  const std::vector<TallyPlan>& plans = worker.environment.plan.tallies;
  for (std::size_t tally = 0; tally < plans.size(); ++tally)
    worker.environment.totals[tally] = worker.post.outbox.tally(tally).finish(plans[tally].name);
  worker.post.outbox.tallies.clear();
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

}  // namespace

void retire_post(WorkerState& worker, const Mailbag& inputs) {
  Post& post = worker.post;
  keep_unconfirmed(worker, post.in_flight.letters);
  if (worker.self == background_host) keep_unconfirmed(worker, inputs);
  worker.environment.cell_topics.clear();
  post.in_flight = {};
  post.delayed.release(worker.environment.tick() + 1, post.in_flight.letters);
}

void send_post(WorkerState& worker) {
  Post& post = worker.post;
  for (const auto& site : worker.sites) post.outbox.absorb(site->data.outbox);
  if (worker.environment.plan.has_directory()) {
    post.directory.announce(worker);
    post.interests.announce(worker);
  }
  post.delayed.add(std::exchange(post.outbox.delayed, {}));
  post.in_flight.letters.absorb(post.outbox.now);
  send_unconfirmed(worker);
  send_timeouts(worker);
  send_restored_calls(worker);
  send_tallies(worker);
  if (worker.self == background_host && worker.environment.plan.is_base())
    worker.environment.globals.encode_changes(worker.round.note(Section::globals));
  if (std::exchange(post.outbox.ends_run, false)) worker.round.note(Section::end_of_run).number(true);
}

void receive_post(WorkerState& worker) {
  if (worker.environment.plan.has_directory()) {
    worker.post.directory.settle(worker);
    worker.post.interests.settle(worker);
  }
  receive_unconfirmed(worker);
  receive_timeouts(worker);
  receive_restored_calls(worker);
  receive_tallies(worker);
  worker.round.each_record(Section::globals,
                           [&](ByteReader& in, WorkerIndex) { worker.environment.globals.publish(in); });
  worker.round.each_record(Section::end_of_run,
                           [&](ByteReader& in, WorkerIndex) { worker.ended = in.number<bool>(); });
}

void close_post(WorkerState& worker) {
  // These are at their home already.
  Mailbag late;
  worker.post.timeouts.release(worker.environment.tick() + 1, late);
  release_unclaimed(worker, late);
  worker.post.in_flight.letters.absorb(late);
  if (worker.self == background_host) finish_tallies(worker);
  worker.statistics.messages = worker.post.in_flight.letters.size();
}

void send_to_homes(WorkerState& worker, Consignment& consignment, Section section) {
  if (worker.layout.workers() == 1) return;
  const Channels& channels = worker.environment.plan.channels;
  consignment.sent_home.clear();
  for (const Parcel& parcel : consignment.letters.parcels()) {
    std::vector<bool>& sent = consignment.sent_home.emplace_back(parcel.size());
    for (std::uint32_t index = 0; index < parcel.size(); ++index) {
      const WorkerIndex home = home_of(worker, channels[parcel.channel()], *parcel[index].envelope);
      if (home == worker.self) continue;
      encode_letter(worker.round.batch_for(home, section), channels, parcel.channel(), parcel[index]);
      sent[index] = true;
    }
  }
}

void receive_at_home(const WorkerState& worker, Consignment& consignment, Section section) {
  worker.round.each_record(section, [&](ByteReader& in, WorkerIndex from) {
    consignment.relayed[from].add_decoded(worker.environment.plan.channels, in);
  });
}

}  // namespace shardless
