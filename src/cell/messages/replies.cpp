#include "cell/messages/replies.hpp"

#include "cell/phases/commit.hpp"

namespace shardless {
namespace {

/// Null if it has none. No entity stands for the background worker.
const AnsweredRequests* memory_of(const CellData& cell, const std::optional<Location>& entity) {
  const Plan& plan = cell.plan();
  if (!plan.messaging.answered_component) return nullptr;
  if (!entity)
    return static_cast<const AnsweredRequests*>(
        cell.environment.globals.current(plan.messaging.answered_global));
  const Column* column = cell.store.table(entity->table).rows().find(*plan.messaging.answered_component);
  return column != nullptr ? &column->as<AnsweredRequests>()[entity->row] : nullptr;
}

bool is_new(CellData& cell, const ReplyRecord& answer) {
  const AnsweredRequests* memory = answer.is_remembered ? memory_of(cell, answer.entity) : nullptr;
  if (memory != nullptr && memory->entries.contains(answer.entry)) return false;
  const std::scoped_lock lock{cell.answering};
  return cell.answers_seen.insert(answer.key).second;
}

void write_down(const CellData& cell, std::span<const ReplyRecord> answers, void* place) {
  auto& memory = *static_cast<AnsweredRequests*>(place);
  for (const ReplyRecord& answer : answers) memory.entries.insert(answer.entry);
  memory.prune(cell.environment.tick());
}

struct Reply {
  ChannelIndex channel;
  MessageRef message;
  std::optional<Location> requester;
};

/// Goes through them in canonical order, and calls `visit(reply, is_first)`.
void tell_firsts(CellData& cell, std::vector<Reply>& replies, const auto& visit) {
  std::ranges::sort(replies, in_canonical_order, &Reply::message);
  for (const Reply& reply : replies) {
    const Envelope& envelope = *reply.message.envelope;
    const std::uint64_t key = combine(combine(envelope.request, envelope.target), envelope.refused_by.value);
    const ReplyRecord answer{reply.requester, {envelope.sent + envelope.ticks, key}, key};
    const bool is_first = is_new(cell, answer);
    if (is_first) cell.answers_got.push_back(answer);
    visit(reply, is_first);
  }
}

}  // namespace

bool note_reply(Task& task, detail::Row source, const ReplyTo& to) {
  const detail::Batch& batch = *source.batch;
  std::uint64_t about = to.request.value;
  for (const std::uint64_t part : {to.requester.value, to.caller.value, to.receiver.value, to.deadline})
    about = combine(about, part);
  // Each reader of a cell's message has an id of its own for it.
  const std::uint64_t replier = batch.messages != nullptr
                                    ? identity_of(*batch.messages[source.index].envelope)
                                    : batch.ids[source.index].value;
  ReplyRecord answer{{}, {to.deadline, about}, combine(about, replier), batch.kind != Sender::Kind::world};
  if (batch.kind == Sender::Kind::entity) answer.entity = Location{batch.table, source.index};
  if (!is_new(task.run.cell(), answer)) return false;
  task.answers.push_back(answer);
  return true;
}

void forget_replies(Task& task) {
  for (const ReplyRecord& answer : std::exchange(task.answers, {}))
    task.run.cell().answers_seen.erase(answer.key);
}

void drop_repeated_replies(CellData& cell) {
  const Channels& channels = cell.plan().channels;
  if (!cell.plan().messaging.answered_component || !cell.plan().is_base()) return;
  std::vector<Reply> replies;
  for (const ChannelIndex channel : channels.indices()) {
    if (channels[channel].channel.unclaimed) continue;
    std::erase_if(cell.mail[channel].messages, [&](const MessageRef& message) {
      const Envelope& envelope = *message.envelope;
      if (envelope.role != Envelope::Role::reply || envelope.sender_kind == Sender::Kind::service)
        return false;
      const auto requester = cell.store.find({envelope.target});
      // Whether a message finds the cell of an entity that can get none depends on the layout.
      if (envelope.route == Route::entity && !(requester && cell.tables[requester->table].role.tracked))
        return false;
      replies.push_back({channel, message, requester});
      return true;
    });
  }
  tell_firsts(cell, replies, [&](const Reply& reply, bool is_first) {
    if (is_first) return cell.mail[reply.channel].messages.push_back(reply.message);
    cell.outbox.leave_unclaimed(channels, reply.channel, reply.message);
  });
}

void drop_repeated_replies(CellData& placeless, const MessageBuffers& to_clients, MessageBuffers& first,
                           Outbox& outbox) {
  if (to_clients.empty()) return;
  const Channels& channels = placeless.plan().channels;
  std::vector<Reply> replies;
  to_clients.each(
      [&](ChannelIndex channel, const MessageRef& message) { replies.push_back({channel, message, {}}); });
  Outbox repeats;
  tell_firsts(placeless, replies, [&](const Reply& reply, bool is_first) {
    if (is_first) return first.buffer(channels, reply.channel).add_copy(reply.message);
    repeats.leave_unclaimed(channels, reply.channel, reply.message);
  });
  first.absorb(repeats.now);
  outbox.absorb(repeats);
  if (const std::vector<ReplyRecord> answers = take_answers(placeless); !answers.empty())
    write_down(placeless, answers,
               placeless.environment.globals.current(placeless.plan().messaging.answered_global));
}

std::vector<ReplyRecord> take_answers(CellData& cell) {
  if (cell.answers_seen.empty()) return {};
  cell.answers_seen.clear();
  std::vector<ReplyRecord> answers = std::exchange(cell.answers_got, {});
  each_task(cell, [&](Task& task) {
    if (cell.plan().messaging.answered_component)
      std::ranges::copy_if(task.answers, std::back_inserter(answers), &ReplyRecord::is_remembered);
    task.answers.clear();
  });
  std::ranges::sort(answers, {}, &ReplyRecord::entity);
  return answers;
}

void remember_answers(CellData& cell, std::span<const ReplyRecord> answers, Column& added,
                      std::vector<Change>& changes) {
  for (auto next = answers.begin(); next != answers.end();) {
    const TypeIndex component = cell.plan().messaging.answered_component.value();
    const std::optional<Location> entity = next->entity;
    void* place = nullptr;
    if (!entity) {
      place = cell.environment.globals.current(cell.plan().messaging.answered_global);
    } else if (memory_of(cell, entity) != nullptr) {
      place = cell.store.table(entity->table).write(component, entity->row, entity->row + 1).at(entity->row);
    } else {
      const auto index = static_cast<std::uint32_t>(added.size());
      changes.push_back({*entity, UINT64_MAX, Change::Kind::add, component, &added, index});
      added.resize(index + 1);
      place = added.at(index);
    }
    const auto last =
        std::find_if(next, answers.end(), [&](const ReplyRecord& other) { return other.entity != entity; });
    write_down(cell, {std::exchange(next, last), last}, place);
  }
}

}  // namespace shardless
