#include "cell/messages/replies.hpp"

#include "cell/phases/commit.hpp"

namespace shardless {
namespace {

/// Null if it has none. No entity stands for the background worker.
const AnsweredRequests* answered_requests_of(const CellData& cell, const std::optional<Location>& entity) {
  const Plan& plan = cell.plan();
  if (!plan.messaging.answered_component) return nullptr;
  if (!entity)
    return static_cast<const AnsweredRequests*>(
        cell.environment.globals.current(plan.messaging.answered_global));
  const Column* column = cell.store.table(entity->table).rows().find(*plan.messaging.answered_component);
  return column != nullptr ? &column->as<AnsweredRequests>()[entity->row] : nullptr;
}

bool is_new(CellData& cell, const ReplyRecord& record) {
  const AnsweredRequests* answered =
      record.is_remembered ? answered_requests_of(cell, record.entity) : nullptr;
  if (answered != nullptr && answered->entries.contains(record.entry)) return false;
  const std::scoped_lock lock{cell.reply_mutex};
  return cell.reply_keys.insert(record.key).second;
}

void add_records(const CellData& cell, std::span<const ReplyRecord> records, void* place) {
  auto& answered = *static_cast<AnsweredRequests*>(place);
  for (const ReplyRecord& record : records) answered.entries.insert(record.entry);
  answered.prune(cell.environment.tick());
}

struct Reply {
  ChannelIndex channel;
  MessageRef message;
  std::optional<Location> requester;
};

/// Goes through them in canonical order, and calls `visit(reply, is_first)`.
void mark_first_replies(CellData& cell, std::vector<Reply>& replies, const auto& visit) {
  std::ranges::sort(replies, in_canonical_order, &Reply::message);
  for (const Reply& reply : replies) {
    const Envelope& envelope = *reply.message.envelope;
    const std::uint64_t key = combine(combine(envelope.request, envelope.target), envelope.refused_by.value);
    const ReplyRecord record{reply.requester, {envelope.sent + envelope.ticks, key}, key};
    const bool is_first = is_new(cell, record);
    if (is_first) cell.replies_received.push_back(record);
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
  ReplyRecord record{{}, {to.deadline, about}, combine(about, replier), batch.kind != Sender::Kind::world};
  if (batch.kind == Sender::Kind::entity) record.entity = Location{batch.table, source.index};
  if (!is_new(task.run.cell(), record)) return false;
  task.reply_records.push_back(record);
  return true;
}

void forget_replies(Task& task) {
  for (const ReplyRecord& record : std::exchange(task.reply_records, {}))
    task.run.cell().reply_keys.erase(record.key);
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
  mark_first_replies(cell, replies, [&](const Reply& reply, bool is_first) {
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
  mark_first_replies(placeless, replies, [&](const Reply& reply, bool is_first) {
    if (is_first) return first.buffer(channels, reply.channel).add_copy(reply.message);
    repeats.leave_unclaimed(channels, reply.channel, reply.message);
  });
  first.absorb(repeats.now);
  outbox.absorb(repeats);
  if (const std::vector<ReplyRecord> records = take_reply_records(placeless); !records.empty())
    add_records(placeless, records,
                placeless.environment.globals.current(placeless.plan().messaging.answered_global));
}

std::vector<ReplyRecord> take_reply_records(CellData& cell) {
  if (cell.reply_keys.empty()) return {};
  cell.reply_keys.clear();
  std::vector<ReplyRecord> records = std::exchange(cell.replies_received, {});
  each_task(cell, [&](Task& task) {
    if (cell.plan().messaging.answered_component)
      std::ranges::copy_if(task.reply_records, std::back_inserter(records), &ReplyRecord::is_remembered);
    task.reply_records.clear();
  });
  std::ranges::sort(records, {}, &ReplyRecord::entity);
  return records;
}

void store_reply_records(CellData& cell, std::span<const ReplyRecord> records, Column& added,
                         std::vector<Change>& changes) {
  for (auto next = records.begin(); next != records.end();) {
    const TypeIndex component = cell.plan().messaging.answered_component.value();
    const std::optional<Location> entity = next->entity;
    void* place = nullptr;
    if (!entity) {
      place = cell.environment.globals.current(cell.plan().messaging.answered_global);
    } else if (answered_requests_of(cell, entity) != nullptr) {
      place = cell.store.table(entity->table).write(component, entity->row, entity->row + 1).at(entity->row);
    } else {
      const auto index = static_cast<std::uint32_t>(added.size());
      changes.push_back({*entity, UINT64_MAX, Change::Kind::add, component, &added, index});
      added.resize(index + 1);
      place = added.at(index);
    }
    const auto last =
        std::find_if(next, records.end(), [&](const ReplyRecord& other) { return other.entity != entity; });
    add_records(cell, {std::exchange(next, last), last}, place);
  }
}

}  // namespace shardless
