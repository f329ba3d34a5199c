#include "world/messages/outbox_exchange.hpp"

#include "cell/messages/replies.hpp"

#include <fmt/format.h>
#include <shardless/core/error.hpp>

namespace shardless {
namespace {

/// Within one worker a message is copied to `here`, and never serialised.
void pass_to(WorkerState& worker, WorkerIndex to, RecordKind kind, ChannelIndex channel,
             const MessageRef& message, MessageBuffers& here) {
  const Channels& channels = worker.environment.plan.channels;
  if (to == worker.self) {
    here.buffer(channels, channel).add_copy(message);
  } else {
    encode_message(worker.round.batch_for(to, kind), channels, channel, message);
  }
}

void receive_into(const WorkerState& worker, RecordKind kind, MessageBuffers& buffers) {
  worker.round.each_record(
      kind, [&](ByteReader& in, WorkerIndex) { buffers.add_decoded(worker.environment.plan.channels, in); });
}

void send_client_replies(WorkerState& worker) {
  std::exchange(worker.messaging.outbox.client_replies, {})
      .each([&](ChannelIndex channel, const MessageRef& message) {
        pass_to(worker, background_host, RecordKind::client_replies, channel, message,
                worker.messaging.client_replies);
      });
}

void send_timeouts(WorkerState& worker) {
  Outbox& outbox = worker.messaging.outbox;
  MessageBuffers own;
  std::exchange(outbox.timeouts, {}).each([&](ChannelIndex channel, const MessageRef& message) {
    pass_to(worker, worker.layout.owner(EntityId{message.envelope->sender}), RecordKind::timeouts, channel,
            message, own);
  });
  worker.messaging.timeouts.add(own);
  for (const auto& [requester, request] : std::exchange(outbox.answered, {}))
    encode(worker.round.batch_for(worker.layout.owner(requester), RecordKind::answered), request);
}

void receive_timeouts(WorkerState& worker) {
  MessageState& messaging = worker.messaging;
  MessageBuffers timeouts;
  receive_into(worker, RecordKind::timeouts, timeouts);
  messaging.timeouts.add(timeouts);
  worker.round.each_record(RecordKind::answered, [&](ByteReader& in, WorkerIndex) {
    messaging.timeouts.cancel(decode<RequestId>(in));
  });
}

void send_tallies(WorkerState& worker) {
  if (worker.self == background_host) return;
  std::vector<PartialTally>& tallies = worker.messaging.outbox.tallies;
  for (std::size_t tally = 0; tally < tallies.size(); ++tally) {
    if (tallies[tally].empty()) continue;
    ByteWriter& out = worker.round.batch_for(background_host, RecordKind::tallies);
    out.count(tally);
    tallies[tally].encode(out);
  }
  tallies.clear();
}

void receive_tallies(WorkerState& worker) {
  const std::vector<TallyPlan>& plans = worker.environment.plan.tallies;
  Outbox& outbox = worker.messaging.outbox;
  worker.round.each_record(RecordKind::tallies, [&](ByteReader& in, WorkerIndex) {
    const std::uint64_t tally = in.count();
    if (tally >= plans.size()) throw InputError("damaged data: there is no such tally");
    outbox.tally(tally).absorb(in);
  });
}

void finish_tallies(WorkerState& worker) {
  const std::vector<TallyPlan>& plans = worker.environment.plan.tallies;
  const std::size_t limit = worker.environment.plan.messaging.max_tally_keys;
  for (std::size_t tally = 0; tally < plans.size(); ++tally) {
    // The last tick's totals go first, so that the two never take memory together.
    worker.environment.totals[tally] = std::make_shared<detail::GroupedTotals>();
    const auto [groups, keys] = worker.messaging.outbox.tally(tally).finish(limit);
    worker.environment.totals[tally] = groups;
    if (keys <= limit) continue;
    worker.failures.push_back(
        {&worker.environment.plan.engine.tallies,
         {},
         fmt::format(
             "the tally {} was given {} keys in one tick, and keeps the lowest; max_tally_groups is {}",
             plans[tally].name, keys, limit)});
  }
  worker.messaging.outbox.tallies.clear();
}

}  // namespace

void drop_delivered_messages(WorkerState& worker, const MessageBuffers& inputs) {
  MessageState& messaging = worker.messaging;
  messaging.receipts.collect(worker, inputs);
  worker.environment.cell_topics.clear();
  messaging.in_flight = {};
  messaging.delayed.release(worker.environment.tick() + 1, messaging.in_flight.messages);
}

void send_outboxes(WorkerState& worker) {
  MessageState& messaging = worker.messaging;
  for (const auto& cell : worker.owned_cells) messaging.outbox.absorb(cell->data.outbox);
  if (worker.environment.plan.has_directory()) {
    messaging.directory.send(worker);
    messaging.topics.send(worker);
  }
  messaging.delayed.add(std::exchange(messaging.outbox.delayed, {}));
  messaging.in_flight.messages.absorb(messaging.outbox.now);
  messaging.receipts.send(worker);
  send_client_replies(worker);
  send_timeouts(worker);
  send_restored_calls(worker);
  send_tallies(worker);
  if (worker.self == background_host && worker.environment.plan.is_base())
    worker.environment.globals.encode_changes(worker.round.note(RecordKind::globals));
  if (std::exchange(messaging.outbox.ends_run, false)) worker.round.note(RecordKind::end_of_run).number(true);
}

void receive_outboxes(WorkerState& worker) {
  if (worker.environment.plan.has_directory()) {
    worker.messaging.directory.receive(worker);
    worker.messaging.topics.receive(worker);
  }
  worker.messaging.receipts.receive(worker);
  receive_into(worker, RecordKind::client_replies, worker.messaging.client_replies);
  receive_timeouts(worker);
  receive_restored_calls(worker);
  receive_tallies(worker);
  worker.round.each_record(RecordKind::globals,
                           [&](ByteReader& in, WorkerIndex) { worker.environment.globals.publish(in); });
  worker.round.each_record(RecordKind::end_of_run,
                           [&](ByteReader& in, WorkerIndex) { worker.ended = in.number<bool>(); });
}

void finish_messages(WorkerState& worker) {
  // These are at their home already.
  MessageBuffers late;
  worker.messaging.timeouts.release(worker.environment.tick() + 1, late);
  worker.messaging.receipts.finish(worker, late);
  drop_repeated_replies(worker.placeless().data, std::exchange(worker.messaging.client_replies, {}), late,
                        worker.messaging.outbox);
  worker.messaging.in_flight.messages.absorb(late);
  if (worker.self == background_host) finish_tallies(worker);
  worker.statistics.messages = worker.messaging.in_flight.messages.size();
}

void announce_timers(WorkerState& worker) {
  if (const std::size_t timers = worker.messaging.delayed.live() + worker.messaging.timeouts.live();
      timers != 0)
    worker.round.note(RecordKind::timers).count(timers);
}

void count_timers(WorkerState& worker) {
  // A layer's worker holds none, and is told the base layer's number.
  if (!worker.environment.plan.is_base()) return;
  worker.environment.timers = 0;
  worker.round.each_record(RecordKind::timers,
                           [&](ByteReader& in, WorkerIndex) { worker.environment.timers += in.count(); });
}

}  // namespace shardless
