// The compiled side of sending messages, pushing events and adding to tallies.

#include "cell/messages/replies.hpp"
#include "cell/systems/system_run.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>

namespace shardless::detail {
namespace {

Envelope envelope_for(const Task& task, Row source, const Destination& to) {
  const Batch& batch = *source.batch;
  return {.sender = batch.ids[source.index].value,
          .sent = task.run.cell().environment.sending_tick(),
          .target = has_area(to.route) && !to.names_space ? space_of(source).value : to.target,
          .ordinal = next_ordinal(source),
          .system = task.run.system().index,
          .sender_kind = batch.kind,
          .route = to.route};
}

/// Throws `Refusal`, so that the game can catch it. It returns, and the send is left out, where the throw
/// would end a serving world, or the entity has been through that in this tick.
template <class Refusal>
void refuse(Task& task, Row source, const std::string& problem) {
  const CellData& cell = task.run.cell();
  const Batch& batch = *source.batch;
  const bool is_left_out =
      batch.kind == Sender::Kind::entity
          ? std::is_same_v<Refusal, Unsendable> && cell.exclusions.drops_sends({batch.table, source.index})
          : batch.messages == nullptr && task.run.system().stage != SystemPlan::Stage::start;
  if (!is_left_out || !cell.environment.settings.survives_faults || MessageCursor::current != nullptr)
    throw Refusal(problem);
  task.fail(source, Fault::Cost::action, problem);
}

std::optional<std::string> problem_with_ticks(std::string_view what, std::uint64_t ticks,
                                              std::uint64_t least) {
  if (ticks >= least && ticks <= max_delay) return std::nullopt;
  return fmt::format("a {} of {} ticks is not from {} to {}", what, ticks, least, max_delay);
}

std::optional<std::string> problem_with_timers(const Task& task) {
  const Environment& environment = task.run.cell().environment;
  if (environment.timers < environment.plan.messaging.max_timers) return std::nullopt;
  return fmt::format("too many delayed messages and requests wait in the world; the limit is {}",
                     environment.plan.messaging.max_timers);
}

/// For a request, or a call to a service.
void give_key(const Task& task, const ChannelPlan& channel, TypedValue message, Envelope& envelope) {
  std::uint64_t key = task.run.id_key(EntityId{envelope.sender}, envelope.ordinal);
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

/// Why the message cannot go to clients, if so. It has no `channel` if the game does not know its type.
std::optional<std::string> problem_for_clients(const Channels& channels, std::optional<ChannelIndex> channel,
                                               TypedValue message) {
  const ValueType& type = *message.type;
  const auto limit = channel ? channels[*channel].max_to_clients : std::nullopt;
  if (!limit) return fmt::format("{0} cannot be sent to clients; add protocol.to_clients<{0}>()", type.name);
  if (type.trivial && type.size <= *limit) return std::nullopt;
  ByteWriter content;
  type.encode(content, message.value, 1);
  if (content.size() <= *limit) return std::nullopt;
  return fmt::format("cannot send clients a {} of {} bytes: ProtocolOptions::max_message is {}", type.name,
                     content.size(), *limit);
}

/// A bad area is like a bad position.
bool prepare_area(Task& task, Row source, const Destination& to, TypedValue message, Area& area) {
  if (!has_area(to.route)) return true;
  const auto problem = normalise(area, task.run.cell().plan().domain);
  if (!problem) return true;
  task.fail(source, Fault::Cost::set_aside, fmt::format("{} was not sent: {}", message.type->name, *problem));
  return false;
}

void queue_message(Task& task, Row source, const Destination& to, TypedValue message, std::uint64_t delay) {
  const Channels& channels = task.run.cell().plan().channels;
  const std::optional<ChannelIndex> known = channels.find_for_sending(*message.type);
  if (leads_to_clients(to.route)) {
    if (const auto problem = problem_for_clients(channels, known, message))
      return refuse<Unsendable>(task, source, *problem);
  }
  if (delay != 1) {
    auto problem = problem_with_ticks("delay", delay, 1);
    if (!problem) problem = problem_with_timers(task);
    if (problem) return refuse<UsageError>(task, source, *problem);
  }
  // The second lookup only throws the error for an unknown type.
  const ChannelIndex channel = known ? *known : channels.for_sending(*message.type);
  Envelope envelope = envelope_for(task, source, to);
  envelope.ticks = static_cast<std::uint32_t>(delay);
  if (to.route == Route::service) give_key(task, channels[channel], message, envelope);
  Area area = to.area;
  if (!prepare_area(task, source, to, message, area)) return;
  MessageBuffers& buffers = delay == 1 ? task.outbox.now : task.outbox.delayed;
  buffers.buffer(channels, channel).add_moved(envelope, &area, message.value);
}

RequestId queue_request(Task& task, Row source, const Destination& to, TypedValue message,
                        std::uint64_t timeout) {
  const Channels& channels = task.run.cell().plan().channels;
  const ChannelIndex channel = channels.for_sending(*message.type);
  if (source.batch->kind == Sender::Kind::world) {
    throw UsageError(
        "only an entity or the background worker can make a request, since no reply could reach another "
        "source");
  }
  if (leads_to_clients(to.route)) throw UsageError("a client cannot reply, so it cannot be sent a request");
  const auto returned = channels[channel].returned;
  auto problem = problem_with_ticks("time-out", timeout, 2);
  if (!problem && returned) problem = problem_with_timers(task);
  if (problem) {
    refuse<UsageError>(task, source, *problem);
    return {};
  }
  Envelope envelope = envelope_for(task, source, to);
  envelope.ticks = static_cast<std::uint32_t>(timeout);
  envelope.role = Envelope::Role::request;
  give_key(task, channels[channel], message, envelope);
  Area area = to.area;
  if (!prepare_area(task, source, to, message, area)) return {};
  if (returned) {
    Envelope timed_out = envelope;
    timed_out.reason = ReturnReason::timed_out;
    task.outbox.timeouts.buffer(channels, *returned).add_copy({&timed_out, message.value, &area});
  }
  task.outbox.now.buffer(channels, channel).add_moved(envelope, &area, message.value);
  return {envelope.request};
}

bool queue_reply(Task& task, Row source, const ReplyTo& to, TypedValue message) {
  const Plan& plan = task.run.cell().plan();
  if (!to.request || task.run.cell().environment.sending_tick() >= to.deadline) return false;
  const std::optional<ChannelIndex> known = plan.channels.find_for_sending(*message.type);
  Destination requester = to.requester ? Destination{to.requester} : background_worker;
  if (to.caller != UserId{}) {
    // It is the client who decides that a message is a call, so this costs no more than the reply.
    if (const auto problem = problem_for_clients(plan.channels, known, message)) {
      task.fail(source, Fault::Cost::action, "a reply was dropped: " + *problem);
      return false;
    }
    requester = client_of(to.caller);
  }
  const ChannelIndex channel = known ? *known : plan.channels.for_sending(*message.type);
  Envelope envelope = envelope_for(task, source, requester);
  if (!note_reply(task, source, to)) return false;
  envelope.role = Envelope::Role::reply;
  envelope.request = to.request.value;
  envelope.refused_by = to.receiver;
  envelope.ticks = static_cast<std::uint32_t>(std::min(to.deadline - envelope.sent, max_delay));
  const bool may_be_duplicate =
      !envelope.answers_request() && plan.messaging.answered_component && plan.is_base();
  MessageBuffers& buffers = may_be_duplicate ? task.outbox.client_replies : task.outbox.now;
  buffers.buffer(plan.channels, channel).add_moved(envelope, nullptr, message.value);
  if (envelope.answers_request()) task.outbox.answered.emplace_back(to.requester, to.request);
  return true;
}

}  // namespace

void send(Row source, const Destination& to, TypedValue message, std::uint64_t delay) {
  Task& task = Task::current();
  if (!source.batch->inert) act_for(source, [&] { queue_message(task, source, to, message, delay); });
}

RequestId request(Row source, const Destination& to, TypedValue message, std::uint64_t timeout) {
  Task& task = Task::current();
  if (source.batch->inert) return {};
  return act_for(source, [&] { return queue_request(task, source, to, message, timeout); });
}

ReplyTo reply_to(Row receiver, const Envelope& request) {
  ReplyTo to{.request = {request.request}, .deadline = request.sent + request.ticks};
  if (request.sender_kind == Sender::Kind::entity) to.requester = {request.sender};
  if (request.sender_kind == Sender::Kind::user) to.caller = {request.sender};
  // A client takes one answer, however many avatars its user has.
  const RouteTarget destination{request.route, request.target};
  if (!(destination.is_area() || destination.is_subscribed_to()) || request.sender_kind == Sender::Kind::user)
    return to;
  if (receiver.batch->messages != nullptr) {
    to.receiver = Task::current().run.cell().place.id;
  } else {
    to.receiver = request.recipient ? request.recipient : receiver.batch->ids[receiver.index];
  }
  return to;
}

bool reply(Row source, const ReplyTo& to, TypedValue message) {
  Task& task = Task::current();
  return !source.batch->inert && act_for(source, [&] { return queue_reply(task, source, to, message); });
}

void push_event(Slot channel, Row entity, void* event) {
  Task& task = Task::current();
  if (entity.batch->inert) return;
  const EntityId place{(std::uint64_t{entity.batch->table} << 32U) | entity.index};
  task.events.buffer(task.run.cell().plan().channels, static_cast<ChannelIndex>(channel))
      .add_moved(act_for(entity, [&] { return envelope_for(task, entity, place); }), nullptr, event);
}

void add_to_tally(Slot tally, std::int64_t key, double value) {
  Task::current().outbox.tally(tally).add(key, value);
}

void end_run() { Task::current().outbox.ends_run = true; }

}  // namespace shardless::detail
