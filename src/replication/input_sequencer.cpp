#include "replication/input_sequencer.hpp"

namespace shardless::replication {
namespace {

using Mark = std::pair<edit::detail::Kind, std::uint64_t>;

/// A client event makes at most two inputs, and services need room too.
constexpr std::size_t max_events_per_tick = max_queued_inputs / 4;
static_assert(InputBatch::max_events <= max_events_per_tick);

}  // namespace

void InputSequencer::take(GatewayId gateway, Upload upload) {
  const auto [entry, is_new] = guests_.try_emplace(gateway, GatewayState{std::move(upload.past)});
  GatewayState& guest = entry->second;
  if (is_new && guest.past) {
    guest.is_disowned = guest.past->published + 1 < next_tick_;
    // No snapshot is completed before the gateways have had its tick, so what they say of those ticks holds.
    for (const BatchAck& receipt : guest.past->receipts) {
      if (receipt.gateway == gateway && receipt.tick < first_tick_)
        taken_[gateway] = std::max(taken_[gateway], receipt.serial);
    }
  }
  std::ranges::move(upload.batches, std::back_inserter(guest.batches));
  if (is_new || !upload.wants.empty())
    std::ranges::move(upload.wants, std::back_inserter(orders_[gateway].wants));
}

void InputSequencer::lose(GatewayId gateway) {
  if (guests_.erase(gateway) == 0) return;
  orders_[gateway] = {.ends = true};
  may_have_orphans_ = true;
}

std::vector<PublishOrder> InputSequencer::take_orders() {
  std::vector<PublishOrder> orders;
  for (auto& [gateway, order] : std::exchange(orders_, {})) {
    order.gateway = gateway;
    if (!order.ends) order.entities_from = guests_.at(gateway).entities_from;
    orders.push_back(std::move(order));
  }
  return orders;
}

bool InputSequencer::is_behind() const {
  // A paused world runs no tick that would admit a gateway, and must catch up with it all the same.
  return next_tick_ <= horizon_ || std::ranges::any_of(guests_, [&](const auto& entry) {
           const GatewayState& guest = entry.second;
           return guest.entities_from == PublishOrder::never && !guest.is_disowned && guest.past &&
                  guest.past->durable < next_tick_ && guest.past->published >= next_tick_;
         });
}

void InputSequencer::admit_new_guests() {
  for (auto& [gateway, guest] : guests_) {
    if (guest.entities_from != PublishOrder::never) continue;
    // An operator has taken the world back, or this is another.
    guest.is_disowned = guest.is_disowned || (guest.past && guest.past->durable >= next_tick_);
    if (guest.is_disowned) continue;
    guest.entities_from = std::max(next_tick_, guest.past ? guest.past->published + 1 : 0);
    horizon_ = std::max(horizon_, guest.entities_from - 1);
    orders_[gateway];
    if (!guest.past) continue;
    // It may have been taken for lost, while its clients stayed.
    for (const auto& [user, session] : sessions_->by_user) {
      if (session.gateway == 0 && session.connection != 0) evictions_.push_back({user, session.connection});
    }
    // One gateway may have had a tick that another has not, which took inputs of that other.
    for (const BatchAck& receipt : guest.past->receipts) {
      const auto sender = guests_.find(receipt.gateway);
      if (sender != guests_.end() && receipt.tick >= next_tick_)
        sender->second.former_ticks[receipt.tick] = receipt.serial;
    }
  }
}

void InputSequencer::change_session(UserId user, const std::optional<UserSession>& session, LiveWorld& live) {
  std::map<UserId, UserSession>& sessions = sessions_->by_user;
  if (const auto former = sessions.find(user); former != sessions.end()) {
    leaving_.erase({former->second.until, user});
    sessions.erase(former);
  }
  if (session) sessions.emplace(user, *session);
  if (session && session->gateway == 0) leaving_.emplace(session->until, user);
  live.submit({0, user.value, edit::send(background_worker, UserSessionChange{session})});
}

void InputSequencer::orphan_users(LiveWorld& live) {
  const std::uint64_t until =
      next_tick_ + replication_schema_->ticks_in(replication_schema_->options().reconnect_seconds);
  for (const auto& [user, session] : std::map{sessions_->by_user}) {
    const auto guest = guests_.find(session.gateway);
    if (session.gateway != 0 && (guest == guests_.end() || guest->second.is_disowned))
      change_session(user, UserSession{0, session.connection, std::max(until, session.until)}, live);
  }
}

void InputSequencer::submit_event(GatewayId gateway, const ClientEvent& event, ByteView bytes,
                                  LiveWorld& live) {
  const UserId user = event.user;
  const auto found = sessions_->by_user.find(user);
  const std::optional<UserSession> former =
      found != sessions_->by_user.end() ? std::optional{found->second} : std::nullopt;
  const bool is_current = former && former->gateway == gateway && former->connection == event.connection;
  if (event.kind == ClientEvent::Kind::connect) {
    if (former && former->gateway != 0) evictions_.push_back({user, former->connection, true});
    change_session(user, UserSession{gateway, event.connection, next_tick_ + settling_ticks}, live);
    live.submit({0, user.value,
                 former ? edit::send(user, Reconnected{{bytes.begin(), bytes.end()}})
                        : edit::send(user, Connected{{bytes.begin(), bytes.end()}})});
  } else if (event.kind == ClientEvent::Kind::disconnect) {
    const std::uint64_t back_by = next_tick_ + decode<std::uint64_t>(bytes);
    if (is_current) change_session(user, UserSession{.until = std::max(former->until, back_by)}, live);
  } else if (is_current) {
    if (event.kind == ClientEvent::Kind::presence) return;
    input_.sender = user.value;
    input_.bytes.assign(bytes.begin(), bytes.end());
    live.submit(input_);
  } else if (const Eviction eviction{user, event.connection, former && former->gateway != 0};
             evictions_.empty() || evictions_.back() != eviction) {
    evictions_.push_back(eviction);
  }
}

void InputSequencer::submit_batches(GatewayId gateway, GatewayState& guest, LiveWorld& live,
                                    std::size_t& room) {
  std::uint64_t last = UINT64_MAX;
  if (is_behind()) {
    const auto later = guest.former_ticks.upper_bound(next_tick_);
    last = later == guest.former_ticks.begin() ? 0 : std::prev(later)->second;
  }
  std::uint64_t& taken = taken_[gateway];
  const std::uint64_t before = taken;
  for (; !guest.batches.empty() && guest.batches.front().serial <= last; guest.batches.pop_front()) {
    const InputBatch& batch = guest.batches.front();
    if (batch.serial <= taken) continue;
    if (batch.events.size() > room) break;
    room -= batch.events.size();
    ByteReader bytes{batch.bytes};
    for (const ClientEvent& event : batch.events) submit_event(gateway, event, bytes.raw(event.size), live);
    taken = batch.serial;
  }
  if (taken != before) live.submit({0, gateway, encode(Mark{edit::detail::Kind::mark, taken})});
}

void InputSequencer::submit(LiveWorld& live) {
  durable_ = live.durable_tick();
  if (!sessions_) {
    sessions_ = live.world().global<UserSessions>();
    for (const auto& [user, session] : sessions_->by_user) {
      if (session.gateway == 0) leaving_.emplace(session.until, user);
    }
  }
  admit_new_guests();
  // Until then, any input of its own would change a past that gateways have published.
  if (!is_behind() && std::exchange(may_have_orphans_, false)) orphan_users(live);
  std::size_t room = max_events_per_tick;
  for (auto& [gateway, guest] : guests_) {
    if (guest.is_disowned) guest.batches.clear();
    submit_batches(gateway, guest, live, room);
  }
  while (!leaving_.empty() && leaving_.begin()->first <= next_tick_) {
    const UserId user = leaving_.begin()->second;
    change_session(user, std::nullopt, live);
    live.submit({0, user.value, edit::send(user, Disconnected{})});
  }
}

TickAck InputSequencer::account(const Frame& frame) {
  next_tick_ = frame.tick + 1;
  TickAck tick_ack{.durable = sessions_ ? durable_ : frame.tick,
                   .evictions = std::exchange(evictions_, {}),
                   .entities = frame.statistics.entities,
                   .handovers = frame.statistics.handovers};
  for (const WorldInput& input : frame.inputs) {
    tick_ack.input_hash = content_hash(input.bytes, combine(tick_ack.input_hash, input.sender));
    if (input.bytes.size() != 1 + sizeof(std::uint64_t)) continue;
    if (const auto [kind, serial] = decode<Mark>(input.bytes); kind == edit::detail::Kind::mark) {
      taken_[input.sender] = serial;
      tick_ack.receipts.push_back({input.sender, serial, frame.tick});
    }
  }
  for (const auto& [gateway, guest] : guests_) {
    if (guest.is_disowned) tick_ack.disowned.push_back(gateway);
  }
  return tick_ack;
}

}  // namespace shardless::replication
