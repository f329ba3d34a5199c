// The compiled side of sending messages, pushing events and adding to tallies.

#include "sim/system_run.hpp"

#include <shardless/core/error.hpp>

#include <fmt/core.h>

namespace shardless::detail {
namespace {

Envelope envelope_for(const Task& task, Row source, const Destination& to) {
  const Batch& batch = *source.batch;
  const std::uint32_t ordinal = batch.ordinals->next(source.index);
  if (ordinal >= max_sends && batch.kind == Sender::Kind::entity) {
    throw UsageError(fmt::format("one entity sends too much in one tick; max_sends is {}", max_sends));
  }
  return {.sender = batch.ids[source.index].value,
          .sent = task.run.cell().environment.sending_tick(),
          .target = to.target,
          .ordinal = ordinal,
          .system = task.run.system().index,
          .sender_kind = batch.kind,
          .route = to.route};
}

std::uint32_t checked_ticks(std::string_view what, std::uint64_t ticks, std::uint64_t least) {
  if (ticks < least || ticks > max_delay) {
    throw UsageError(fmt::format("a {} of {} ticks is not from {} to {}", what, ticks, least, max_delay));
  }
  return static_cast<std::uint32_t>(ticks);
}

/// For a request, or a call to a service.
void give_key(const Task& task, const ChannelPlan& channel, TypedValue message, Envelope& envelope) {
  std::uint64_t key = task.run.key_of(EntityId{envelope.sender}, envelope.ordinal);
  if (envelope.route == Route::service) {
    if (!channel.service)
      throw UsageError(fmt::format("no service takes {0}; add game.service<{0}>", channel.name));
    // A tick that an operator has dropped can be run anew, and another call in it must not pass for a repeat.
    ByteWriter content{ByteWriter::Nans::unify};
    message.type->encode(content, message.value, 1);
    key = content_hash(content.bytes(), key);
  }
  envelope.request = id_from_key(key).value;
}

/// Why the message cannot go to clients, if so.
std::optional<std::string> problem_for_clients(const Channels& channels, TypedValue message) {
  const ValueType& type = *message.type;
  const auto limit =
      channels.types().find(type) ? channels[channels.for_sending(type)].max_to_clients : std::nullopt;
  if (!limit) return fmt::format("{0} cannot be sent to clients; add protocol.to_clients<{0}>()", type.name);
  if (type.trivial && type.size <= *limit) return std::nullopt;
  ByteWriter content;
  type.encode(content, message.value, 1);
  if (content.size() <= *limit) return std::nullopt;
  return fmt::format("cannot send clients a {} of {} bytes: ProtocolOptions::max_message is {}", type.name,
                     content.size(), *limit);
}

/// A bad area is like a bad position: a serving world outlives it.
bool prepare_area(Task& task, const Envelope& envelope, TypedValue message, Area& area) {
  if (!envelope.has_area()) return true;
  const auto problem = normalise(area, task.run.cell().plan().domain);
  if (!problem) return true;
  const EntityId sender{envelope.sender_kind == Sender::Kind::entity ? envelope.sender : 0};
  task.failures.push_back(
      {&task.run.system(), sender, fmt::format("{} was not sent: {}", message.type->name, *problem)});
  return false;
}

}  // namespace

void send(Row source, const Destination& to, TypedValue message, std::uint64_t delay) {
  Task& task = Task::current();
  const Channels& channels = task.run.cell().plan().channels;
  if (leads_to_clients(to.route)) {
    if (const auto problem = problem_for_clients(channels, message)) throw UsageError(*problem);
  }
  const ChannelIndex channel = channels.for_sending(*message.type);
  Envelope envelope = envelope_for(task, source, to);
  envelope.ticks = checked_ticks("delay", delay, 1);
  if (to.route == Route::service) give_key(task, channels[channel], message, envelope);
  Area area = to.area;
  if (!prepare_area(task, envelope, message, area)) return;
  Mailbag& bag = delay == 1 ? task.outbox.now : task.outbox.delayed;
  bag.parcel(channels, channel).add_moved(envelope, &area, message.value);
}

RequestId request(Row source, const Destination& to, TypedValue message, std::uint64_t timeout) {
  Task& task = Task::current();
  const Channels& channels = task.run.cell().plan().channels;
  const ChannelIndex channel = channels.for_sending(*message.type);
  if (source.batch->kind == Sender::Kind::world) {
    throw UsageError(
        "only an entity or the background worker can make a request, since no reply could reach another "
        "source");
  }
  if (leads_to_clients(to.route)) throw UsageError("a client cannot reply, so it cannot be sent a request");
  Envelope envelope = envelope_for(task, source, to);
  envelope.ticks = checked_ticks("time-out", timeout, 2);
  envelope.role = Envelope::Role::request;
  give_key(task, channels[channel], message, envelope);
  Area area = to.area;
  if (!prepare_area(task, envelope, message, area)) return {};
  if (const auto returned = channels[channel].returned) {
    Envelope timed_out = envelope;
    timed_out.reason = ReturnReason::timed_out;
    task.outbox.timeouts.parcel(channels, *returned).add_copy({&timed_out, message.value, &area});
  }
  task.outbox.now.parcel(channels, channel).add_moved(envelope, &area, message.value);
  return {envelope.request};
}

ReplyTo reply_to(Row receiver, const Envelope& request) {
  ReplyTo to{.request = {request.request}, .deadline = request.sent + request.ticks};
  if (request.sender_kind == Sender::Kind::entity) to.requester = {request.sender};
  if (request.sender_kind == Sender::Kind::user) to.caller = {request.sender};
  // A client takes one answer, however many avatars its user has.
  const Heading heading{request.route, request.target};
  if ((heading.is_area() || heading.is_subscribed_to()) && request.sender_kind != Sender::Kind::user)
    to.receiver = request.recipient ? request.recipient : receiver.batch->ids[receiver.index];
  return to;
}

bool reply(Row source, const ReplyTo& to, TypedValue message) {
  Task& task = Task::current();
  const Channels& channels = task.run.cell().plan().channels;
  if (!to.request || task.run.cell().environment.sending_tick() >= to.deadline) return false;
  Destination asker = to.requester ? Destination{to.requester} : background_worker;
  if (to.caller != UserId{}) {
    // It is the client who decides that a message is a call, so a serving world must outlive this.
    if (const auto problem = problem_for_clients(channels, message)) {
      task.failures.push_back({&task.run.system(), {}, "a reply was dropped: " + *problem});
      return false;
    }
    asker = client_of(to.caller);
  }
  const ChannelIndex channel = channels.for_sending(*message.type);
  Envelope envelope = envelope_for(task, source, asker);
  envelope.role = Envelope::Role::reply;
  envelope.request = to.request.value;
  task.outbox.now.parcel(channels, channel).add_moved(envelope, nullptr, message.value);
  if (envelope.answers_request()) task.outbox.answered.emplace_back(to.requester, to.request);
  return true;
}

void push_event(Slot channel, Row entity, void* event) {
  Task& task = Task::current();
  const EntityId place{(std::uint64_t{entity.batch->table} << 32U) | entity.index};
  task.events.parcel(task.run.cell().plan().channels, static_cast<ChannelIndex>(channel))
      .add_moved(envelope_for(task, entity, place), nullptr, event);
}

void add_to_tally(Slot tally, std::int64_t key, double value) {
  Task::current().outbox.tally(tally).add(key, value);
}

void end_run() { Task::current().outbox.ends_run = true; }

}  // namespace shardless::detail
