#include "gateway/sessions/message_fanout.hpp"

#include "transport/ticket.hpp"

#include <fmt/format.h>

namespace shardless::gateway {

using protocol::FromGateway;

namespace {

Bytes cells_message(std::span<const TickDelta> deltas, const TickAck& ack, SpaceGroup group) {
  CellsReport report{deltas.front().tick, ack.entities, ack.handovers};
  for (const TickDelta& delta : deltas) {
    for (const auto& [key, cell] : delta.cells.value()) {
      if (key.holds(group)) report.cells.push_back(cell);
    }
  }
  report.cell_count = report.cells.size();
  report.cells.resize(std::min(report.cell_count, CellsReport::max_cells));
  return encode(std::pair{FromGateway::cells, report});
}

}  // namespace

MessageFanout::MessageFanout(const ReplicationSchema& schema, const EntityCache& entities,
                             SessionTable& session_table, const Logger& log)
    : schema_(&schema),
      entities_(&entities),
      session_table_(&session_table),
      log_(&log),
      hooks_(schema.options().hooks ? schema.options().hooks() : nullptr) {}

void MessageFanout::take(std::vector<OutboundMessage> messages) {
  std::ranges::sort(messages, [](const OutboundMessage& left, const OutboundMessage& right) {
    return in_canonical_order({&left.envelope, nullptr, nullptr}, {&right.envelope, nullptr, nullptr});
  });
  for (const auto& [envelope, type, bytes] : messages) {
    const auto index = static_cast<std::uint32_t>(pending_.size());
    const bool is_addressed = envelope.route == Route::client || envelope.route == Route::subscribed_clients;
    if (envelope.route == Route::viewers) {
      const SlotIndex slot = entities_->find({envelope.target});
      if (slot == no_slot) continue;
      viewed_[slot].push_back(index);
    } else {
      (is_addressed ? addressed_[{envelope.route, envelope.target}] : broadcast_).push_back(index);
    }
    Pending& pending = pending_.emplace_back(Pending{envelope, protocol::LinkChannel::reliable});
    if (type == ReplicationSchema::kick_type) {
      pending.kick_reason = decode<Kick>(bytes).reason;
      continue;
    }
    const bool is_reply = envelope.role == Envelope::Role::reply;
    ByteWriter message = protocol::begin_message(is_reply ? FromGateway::reply : FromGateway::message);
    if (is_reply) message.number(static_cast<std::uint32_t>(envelope.request));
    message.count(type);
    message.raw(bytes.data(), bytes.size());
    pending.message = std::make_shared<const FramedMessage>(message.take());
    if (!is_reply)
      pending.channel = transport::channel_for(schema_->wire_schema.to_clients.at(type).reliability);
  }
}

void MessageFanout::clear() {
  pending_.clear();
  addressed_.clear();
  viewed_.clear();
  broadcast_.clear();
}

bool MessageFanout::is_for(const Pending& pending, ClientSession& session) {
  return pending.envelope.role != Envelope::Role::reply ||
         session.validator.has_made(pending.envelope.request);
}

void MessageFanout::send_to(const Pending& pending, ClientSession& session) {
  if (!pending.message) return session.dismiss(pending.kick_reason);
  if (pending.channel == protocol::LinkChannel::reliable)
    return session.sender.messages.send(*session.link, pending.message);
  session.link->send(pending.channel, pending.message->frame);
}

void MessageFanout::deliver(ClientSession& session, const SendRound& round) const {
  session.sender.messages.advance(*session.link);
  if (pending_.empty()) return;
  absl::InlinedVector<std::uint32_t, 32> own;
  const auto add = [&](Route route, std::uint64_t target) {
    if (const auto found = addressed_.find({route, target}); found != addressed_.end())
      own.insert(own.end(), found->second.begin(), found->second.end());
  };
  add(Route::client, session.user.value);
  if (session.viewer.self() != no_slot) {
    for (const Topic topic : entities_->avatar_data(session.viewer.self()).subscriptions.topics)
      add(Route::subscribed_clients, topic.hash());
  }
  // Looking one entity up in a view costs about as much as going through so many.
  constexpr std::size_t cost_of_search = 16;
  const ClientView& view = session.sender.view;
  const auto add_viewed = [&](SlotIndex slot, std::span<const std::uint32_t> indices) {
    // Those of the tick in which the two have parted were sent before that. Those of further ticks may not
    // be.
    if (round.frames == 1 || entities_->is_seen_from(session.viewer.space(), slot))
      own.insert(own.end(), indices.begin(), indices.end());
  };
  if (view.size() < cost_of_search * viewed_.size()) {
    view.each_slot([&](SlotIndex slot) {
      if (const auto found = viewed_.find(slot); found != viewed_.end()) add_viewed(slot, found->second);
    });
  } else {
    for (const auto& [slot, indices] : viewed_) {
      if (view.has(slot)) add_viewed(slot, indices);
    }
  }
  if (!own.empty()) {
    own.insert(own.end(), broadcast_.begin(), broadcast_.end());
    std::ranges::sort(own);
  }
  using Indices = std::span<const std::uint32_t>;
  for (const std::uint32_t index : own.empty() ? Indices{broadcast_} : Indices{own}) {
    if (is_for(pending_[index], session)) send_to(pending_[index], session);
  }
}

void MessageFanout::report_cells(std::span<const TickDelta> deltas, const TickAck& ack) {
  if (!deltas.front().cells) return;
  std::map<SpaceGroup, FramedMessage> reports;
  for (ClientSession* session : session_table_->sessions()) {
    if (!session->watches_cells) continue;
    const SpaceGroup group = group_of(session->viewer.space());
    if (!reports.contains(group)) reports.try_emplace(group, cells_message(deltas, ack, group));
    const protocol::MessageFrame& frame = reports.at(group).frame;
    // A client that is slow to take one report is spared the next.
    if (session->link->statistics().send_queue < frame.size() + protocol::max_payload)
      session->link->send(protocol::LinkChannel::reliable, frame);
  }
}

void MessageFanout::run_hooks(std::span<const TickDelta> deltas) {
  tick_ = deltas.front().tick;
  const auto presence_changes = session_table_->take_presence_changes();
  if (!hooks_) return;
  const auto guarded = [&](const auto& call) {
    try {
      call();
    } catch (const std::exception& error) {
      (*log_)(fmt::format("a gateway hook has thrown: {}", error.what()));
    } catch (...) {
      (*log_)("a gateway hook has thrown something that is no std::exception");
    }
  };
  for (const auto& change : presence_changes)
    guarded([&] {
      change.second ? hooks_->on_connect(*this, change.first) : hooks_->on_disconnect(*this, change.first);
    });
  for (const TickDelta& delta : deltas) {
    for (const auto& from_cell : delta.cell_bytes)
      guarded([&] { hooks_->on_cell_bytes(*this, from_cell.first, from_cell.second); });
  }
  guarded([&] { hooks_->on_tick(*this); });
}

std::vector<UserId> MessageFanout::users() const {
  std::vector<UserId> users;
  for (const ClientSession* session : session_table_->sessions()) {
    if (session_table_->find(session->user) == session) users.push_back(session->user);
  }
  std::ranges::sort(users);
  return users;
}

std::optional<Position> MessageFanout::position_of(UserId user) const {
  const SlotIndex slot = entities_->avatar_of(user);
  return slot != no_slot && (*entities_)[slot].is_placed ? std::optional{(*entities_)[slot].position}
                                                         : std::nullopt;
}

EntityId MessageFanout::space_of(UserId user) const {
  const SlotIndex slot = entities_->avatar_of(user);
  return slot != no_slot ? entities_->space_of(slot) : EntityId{};
}

void MessageFanout::send_from_hook(UserId user, ByteWriter message, ByteView content,
                                   Reliability reliability) {
  if (content.size() > schema_->protocol().max_message) {
    throw UsageError(fmt::format("cannot send a client {} bytes: ProtocolOptions::max_message is {}",
                                 content.size(), schema_->protocol().max_message));
  }
  message.raw(content.data(), content.size());
  if (ClientSession* session = session_table_->find(user)) {
    send_to({{}, transport::channel_for(reliability), std::make_shared<const FramedMessage>(message.take())},
            *session);
  }
}

void MessageFanout::send_bytes(UserId user, ByteView bytes, Reliability reliability) {
  send_from_hook(user, protocol::begin_message(FromGateway::bytes), bytes, reliability);
}

void MessageFanout::send_encoded(UserId user, std::string_view type, const Bytes& bytes) {
  const auto index = protocol::find_type(schema_->wire_schema.to_clients, type);
  if (!index)
    throw UsageError(fmt::format("{0} cannot be sent to clients; add protocol.to_clients<{0}>()", type));
  ByteWriter message = protocol::begin_message(FromGateway::message);
  message.count(*index);
  send_from_hook(user, std::move(message), bytes, schema_->wire_schema.to_clients[*index].reliability);
}

void MessageFanout::kick(UserId user, std::string reason) {
  if (const ClientSession* session = session_table_->find(user)) session->dismiss(std::move(reason));
}

}  // namespace shardless::gateway
