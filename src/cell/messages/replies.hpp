#pragma once

#include "cell/systems/task.hpp"

/// Sees to it that a request has at most one reply from each receiver.
namespace shardless {

/// Notes that the source replies. Returns false if it has done so before.
bool note_reply(Task& task, detail::Row source, const ReplyTo& to);

/// Undoes that for all of a task's.
void forget_replies(Task& task);

/// Before delivery: makes unclaimed each reply in the cell's mailboxes that is not the first of its kind.
void drop_repeated_replies(CellData& cell);

/// The same for replies to clients, on the background worker's host. Those that count go into `first`.
void drop_repeated_replies(CellData& placeless, const MessageBuffers& to_clients, MessageBuffers& first,
                           Outbox& outbox);

/// The replies of this tick that must be remembered, in order of entity.
std::vector<ReplyRecord> take_reply_records(CellData& cell);

/// Adds them to each `AnsweredRequests`. An entity that has none yet gets one by a change, whose value waits
/// in `added`.
void store_reply_records(CellData& cell, std::span<const ReplyRecord> records, Column& added,
                         std::vector<Change>& changes);

}  // namespace shardless
