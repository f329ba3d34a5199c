#include "replication/input_sequencer.hpp"

#include "base/system/prefetch.hpp"

namespace shardless::replication {
namespace {

/// A client event makes at most two inputs, and services need room too.
constexpr std::size_t max_events_per_tick = max_queued_inputs / 4;
static_assert(InputBatch::max_events <= max_events_per_tick);

std::uint64_t hash_inputs(std::span<const WorldInput> inputs, std::uint64_t hash) {
  for (const WorldInput& input : inputs) prefetch_memory(input.bytes.data());
  for (const WorldInput& input : inputs) hash = content_hash(input.bytes, combine(hash, input.sender));
  return hash;
}

std::uint64_t hash_record(const TickRecord& record) {
  // The order of different senders' inputs means nothing to the world.
  std::vector<WorldInput> by_sender = record.inputs;
  std::ranges::stable_sort(by_sender, {}, &WorldInput::sender);
  std::uint64_t hash = hash_inputs(by_sender, 0);
  for (const GatewayRecord& gateway : record.gateways)
    hash = hash_inputs(gateway.inputs, combine(combine(hash, gateway.gateway), gateway.last_batch));
  return hash;
}

}  // namespace

void InputSequencer::receive(GatewayId gateway, Upload upload) {
  const auto [entry, is_new] = gateways_.try_emplace(gateway, GatewayState{std::move(upload.resume)});
  GatewayState& state = entry->second;
  if (is_new && state.resume) {
    state.is_rejected = state.resume->published + 1 < next_tick_;
    // The world starts from a snapshot whose tick it has had, so what it says of those ticks holds.
    for (const BatchAck& ack : state.resume->batch_acks) {
      if (ack.gateway == gateway && ack.tick < first_tick_)
        last_batches_[gateway] = std::max(last_batches_[gateway], ack.serial);
    }
  }
  std::ranges::move(upload.batches, std::back_inserter(state.batches));
  if (is_new || !upload.subscriptions.empty())
    std::ranges::move(upload.subscriptions, std::back_inserter(orders_[gateway].subscriptions));
}

void InputSequencer::remove(GatewayId gateway) {
  if (gateways_.erase(gateway) == 0) return;
  orders_[gateway] = {.ends = true};
  may_have_lost_gateways_ = true;
}

std::vector<PublishOrder> InputSequencer::take_orders() {
  std::vector<PublishOrder> orders;
  for (auto& [gateway, order] : std::exchange(orders_, {})) {
    order.gateway = gateway;
    if (!order.ends) order.entities_from = gateways_.at(gateway).entities_from;
    orders.push_back(std::move(order));
  }
  return orders;
}

bool InputSequencer::is_behind() const {
  // A paused world runs no tick that would admit a gateway, and must catch up with it all the same.
  return next_tick_ <= published_until_ || std::ranges::any_of(gateways_, [&](const auto& entry) {
           const GatewayState& state = entry.second;
           return state.entities_from == PublishOrder::never && !state.is_rejected && state.resume &&
                  state.resume->durable < next_tick_ && state.resume->published >= next_tick_;
         });
}

void InputSequencer::admit_new_gateways() {
  for (auto& [gateway, state] : gateways_) {
    if (state.entities_from != PublishOrder::never) continue;
    // An operator has taken the world back, or this is another.
    state.is_rejected = state.is_rejected || (state.resume && state.resume->durable >= next_tick_);
    if (state.is_rejected) continue;
    state.entities_from = std::max(next_tick_, state.resume ? state.resume->published + 1 : 0);
    published_until_ = std::max(published_until_, state.entities_from - 1);
    orders_[gateway];
    if (!state.resume) continue;
    // It may have been taken for lost, while its clients stayed.
    for (const auto& [user, session] : sessions_->by_user) {
      if (session.gateway == 0 && session.connection != 0) evictions_.push_back({user, session.connection});
    }
    // One gateway may have had a tick that another has not, which took inputs of that other.
    for (const BatchAck& ack : state.resume->batch_acks) {
      const auto sender = gateways_.find(ack.gateway);
      if (sender != gateways_.end() && ack.tick >= next_tick_)
        sender->second.former_ticks[ack.tick] = ack.serial;
    }
  }
}

void InputSequencer::change_session(UserId user, const std::optional<UserSession>& session, Inputs& inputs) {
  std::map<UserId, UserSession>& sessions = sessions_->by_user;
  if (const auto former = sessions.find(user); former != sessions.end()) {
    absent_.erase({former->second.until, user});
    sessions.erase(former);
  }
  if (session) sessions.emplace(user, *session);
  if (session && session->gateway == 0) absent_.emplace(session->until, user);
  inputs.push_back({0, user.value, edit::send(background_worker, UserSessionChange{session})});
}

InputSequencer::Inputs InputSequencer::detach_users_of_lost_gateways() {
  Inputs inputs;
  const std::uint64_t until = next_tick_ + schema_->ticks_in(schema_->options().reconnect_seconds);
  for (const auto& [user, session] : std::map{sessions_->by_user}) {
    const auto state = gateways_.find(session.gateway);
    if (session.gateway != 0 && (state == gateways_.end() || state->second.is_rejected))
      change_session(user, UserSession{0, session.connection, std::max(until, session.until)}, inputs);
  }
  return inputs;
}

void InputSequencer::add_event(GatewayId gateway, const ClientEvent& event, ByteView bytes, Inputs& inputs) {
  const UserId user = event.user;
  const auto found = sessions_->by_user.find(user);
  const std::optional<UserSession> former =
      found != sessions_->by_user.end() ? std::optional{found->second} : std::nullopt;
  const bool is_current = former && former->gateway == gateway && former->connection == event.connection;
  if (event.kind == ClientEvent::Kind::connect) {
    if (former && former->gateway != 0) evictions_.push_back({user, former->connection, true});
    change_session(user, UserSession{gateway, event.connection, next_tick_ + settling_ticks}, inputs);
    inputs.push_back({0, user.value,
                      former ? edit::send(user, Reconnected{{bytes.begin(), bytes.end()}})
                             : edit::send(user, Connected{{bytes.begin(), bytes.end()}})});
  } else if (event.kind == ClientEvent::Kind::disconnect) {
    const std::uint64_t back_by = next_tick_ + decode<std::uint64_t>(bytes);
    if (is_current) change_session(user, UserSession{.until = std::max(former->until, back_by)}, inputs);
  } else if (is_current) {
    if (event.kind == ClientEvent::Kind::presence) return;
    inputs.push_back({0, user.value, {bytes.begin(), bytes.end()}});
  } else if (const Eviction eviction{user, event.connection, former && former->gateway != 0};
             evictions_.empty() || evictions_.back() != eviction) {
    evictions_.push_back(eviction);
  }
}

std::optional<GatewayRecord> InputSequencer::take_batches(GatewayId gateway, GatewayState& state,
                                                          std::size_t& room) {
  std::uint64_t last = UINT64_MAX;
  if (is_behind()) {
    const auto later = state.former_ticks.upper_bound(next_tick_);
    last = later == state.former_ticks.begin() ? 0 : std::prev(later)->second;
  }
  const std::uint64_t before = last_batches_[gateway];
  GatewayRecord record{next_tick_, gateway, before};
  for (; !state.batches.empty() && state.batches.front()->serial <= last; state.batches.pop_front()) {
    const InputBatch& batch = *state.batches.front();
    if (batch.serial <= record.last_batch) continue;
    if (batch.events.size() > room) break;
    room -= batch.events.size();
    ByteReader bytes{batch.bytes};
    for (const ClientEvent& event : batch.events)
      add_event(gateway, event, bytes.raw(event.size), record.inputs);
    record.last_batch = batch.serial;
  }
  if (record.last_batch == before) return std::nullopt;
  return record;
}

InputSequencer::Inputs InputSequencer::disconnect_absent_users() {
  Inputs inputs;
  while (!absent_.empty() && absent_.begin()->first <= next_tick_) {
    const UserId user = absent_.begin()->second;
    change_session(user, std::nullopt, inputs);
    inputs.push_back({0, user.value, edit::send(user, Disconnected{})});
  }
  return inputs;
}

std::vector<GatewayRecord> InputSequencer::take_inputs(const World& world, std::uint64_t durable_tick) {
  durable_ = durable_tick;
  if (!sessions_) {
    sessions_ = world.global<UserSessions>();
    for (const auto& [user, session] : sessions_->by_user) {
      if (session.gateway == 0) absent_.emplace(session.until, user);
    }
  }
  admit_new_gateways();
  std::vector<GatewayRecord> records;
  const auto add_own = [&](Inputs inputs) {
    if (!inputs.empty()) records.push_back({.tick = next_tick_, .inputs = std::move(inputs)});
  };
  // Until then, any input of its own would change a past that gateways have published.
  if (!is_behind() && std::exchange(may_have_lost_gateways_, false)) add_own(detach_users_of_lost_gateways());
  std::size_t room = max_events_per_tick;
  for (auto& [gateway, state] : gateways_) {
    if (state.is_rejected) state.batches.clear();
    if (auto record = take_batches(gateway, state, room)) records.push_back(std::move(*record));
  }
  add_own(disconnect_absent_users());
  return records;
}

TickAck InputSequencer::acknowledge(const World& world, const TickRecord& record) {
  next_tick_ = world.tick() + 1;
  TickAck ack{.input_hash = hash_record(record),
              .durable = sessions_ ? durable_ : world.tick(),
              .evictions = std::exchange(evictions_, {}),
              .entities = world.statistics().entities,
              .handovers = world.statistics().handovers};
  for (const GatewayRecord& taken : record.gateways) {
    if (taken.gateway == 0) continue;
    last_batches_[taken.gateway] = taken.last_batch;
    ack.batch_acks.push_back({taken.gateway, taken.last_batch, taken.tick});
  }
  for (const auto& [gateway, state] : gateways_) {
    if (state.is_rejected) ack.rejected.push_back(gateway);
  }
  return ack;
}

}  // namespace shardless::replication
