#include "gateway/sessions/session_table.hpp"

#include <fmt/format.h>

namespace shardless::gateway {
namespace {

/// Along a Morton curve, which keeps neighbours together at every scale.
std::uint64_t place_on_curve(DVec2 point) {
  const auto spread = [](double coordinate) {
    auto bits = static_cast<std::uint64_t>(std::clamp(coordinate + 0x1p31, 0.0, 0x1p32 - 1));
    for (unsigned shift = 16; shift != 0; shift /= 2)
      bits = (bits | (bits << shift)) & (UINT64_MAX / ((std::uint64_t{1} << shift) + 1));
    return bits;
  };
  return spread(point.x) | (spread(point.y) << 1U);
}

}  // namespace

using protocol::FromClient;

SessionTable::SessionTable(const Dependencies& dependencies, std::uint64_t first_connection)
    : dependencies_(dependencies),
      outputs_(dependencies.server.readers()),
      next_connection_(first_connection) {
  ByteWriter out;
  dependencies.schema.wire_schema.write(out);
  encoded_schema_ = out.take();
}

void SessionTable::receive(Instant now, protocol::UnixTime date, std::uint64_t tick, bool is_world_paused,
                           const Executor& executor) {
  // Waking the other threads costs as much as reading some dozens of packets.
  constexpr double least_packets_to_share = 256;
  const double packets_due = static_cast<double>(sessions_.size()) *
                             std::min(in_seconds(now - now_) * dependencies_.schema.plan.world.tick_hz, 1.0);
  now_ = now;
  tick_ = tick;
  is_world_paused_ = is_world_paused;
  dependencies_.server.receive(now, date, *this, [&](std::size_t count, Executor::Body body) {
    packets_due < least_packets_to_share ? transport::on_this_thread(count, body)
                                         : executor.for_each(count, body);
  });
  for (const std::string& warning : dependencies_.server.take_warnings()) dependencies_.log(warning);
}

void SessionTable::shut_down(const std::string& reason, Instant now) {
  is_shutting_down_ = true;
  dependencies_.server.shut_down(reason, now, *this);
}

void SessionTable::evict(const Eviction& eviction) const {
  const ClientSession* session = find(eviction.user);
  if (session == nullptr || session->connection != eviction.connection) return;
  eviction.is_replaced ? session->dismiss("the user has connected again")
                       : session->link->close("the world had lost touch with the gateway");
}

ClientSession* SessionTable::find(UserId user) const {
  const auto found = by_user_.find(user.value);
  return found != by_user_.end() ? found->second : nullptr;
}

void SessionTable::sort_by_place() {
  std::vector<std::tuple<EntityId, std::uint64_t, transport::ClientIndex>> places;
  places.reserve(sessions_.size());
  for (const ClientSession* session : sessions_) {
    const DVec2 place = session->viewer.origin().value_or(Position{}).xy();
    places.emplace_back(session->viewer.space(),
                        place_on_curve(4.0 * place / dependencies_.schema.plan.world.reach), session->index);
  }
  std::ranges::sort(places);
  std::ranges::transform(places, sessions_.begin(),
                         [&](const auto& place) { return by_index_[std::get<2>(place)].get(); });
}

void SessionTable::on_connect(transport::ClientIndex client, const protocol::TokenUserData& user_data) {
  if (client >= by_index_.size()) by_index_.resize(client + 1);
  by_index_[client] = dependencies_.server.memory().make<ClientSession>(
      dependencies_.schema, dependencies_.entities, dependencies_.server.memory(), client,
      dependencies_.server.link(client), UserId{user_data.user}, next_connection_++,
      dependencies_.server.silence_limit_of(client), now_);
  ClientSession& session = *sessions_.emplace_back(by_index_[client].get());
  if (session.user == UserId{}) return session.dismiss("a token needs a user id other than 0");
  const ByteView data = user_data.given_data();
  session.data.assign(data.begin(), data.end());

  const Position corner = dependencies_.schema.plan.domain.bounds().min;
  ByteWriter welcome = protocol::begin_message(protocol::FromGateway::welcome);
  encode(welcome, protocol::Welcome{user_data.user,
                                    tick_,
                                    dependencies_.schema.plan.world.tick_hz,
                                    {corner, corner + dependencies_.schema.wrap_sides}});
  welcome.raw(encoded_schema_.data(), encoded_schema_.size());
  session.link->send(protocol::LinkChannel::reliable, welcome.bytes());
}

void SessionTable::admit(ClientSession& session) {
  if (std::exchange(session.is_ready, true)) throw InputError("it says twice that it is ready");
  if (ClientSession* former = std::exchange(by_user_[session.user.value], &session)) {
    former->dismiss("the user has connected again");
    presence_changes_.emplace_back(session.user, false);
  }
  presence_changes_.emplace_back(session.user, true);
  ++dependencies_.statistics.connections;
  dependencies_.subscriptions.add({SubscriptionKey::Kind::user, 0, session.user.value});
  dependencies_.unacked.add({ClientEvent::Kind::connect, session.user, session.connection},
                            std::exchange(session.data, {}));
}

void SessionTable::watch_cells(ClientSession& session, bool watches, ReaderOutput& output) const {
  if (watches && !dependencies_.schema.options().shows_cells)
    throw InputError("it asks for the cells, but GatewayOptions::shows_cells is off");
  if (std::exchange(session.watches_cells, watches) != watches) output.cell_watchers += watches ? 1 : -1;
}

void SessionTable::expect(transport::ClientIndex client, transport::PrefetchStep what) const {
  if (client >= by_index_.size()) return;
  if (what == transport::PrefetchStep::slot) return prefetch_memory(&by_index_[client]);
  if (const ClientSession* session = by_index_[client].get()) session->prefetch_up_to(session->viewer);
}

void SessionTable::on_message(transport::ClientIndex client, protocol::LinkChannel channel,
                              ByteView message) {
  on_steady_message(0, client, channel, message);
  hand_in(outputs_[0]);
}

void SessionTable::on_steady_message(std::size_t reader, transport::ClientIndex client,
                                     protocol::LinkChannel channel, ByteView message) {
  ClientSession& session = *by_index_[client];
  ReaderOutput& output = outputs_[reader];
  session.validator.count_bytes(message.size(), now_);
  ByteReader in{message};
  const auto kind = decode<FromClient>(in);
  const bool is_reliable = channel == protocol::LinkChannel::reliable;
  // It may have overtaken the client's `ready`.
  if (!is_reliable && (!session.is_ready || is_world_paused_ || is_full(output))) {
    ++output.messages_dropped;
    return;
  }
  if (kind == FromClient::ready) {
    // A steady client is ready already, so this changes nothing that is shared.
    admit(session);
  } else if (!session.is_ready || kind > FromClient::watch_cells) {
    throw InputError(fmt::format("a message of kind {} is out of place", static_cast<int>(kind)));
  } else if (kind == FromClient::received) {
    session.sender.on_received(in.count());
  } else if (kind == FromClient::watch_cells) {
    // Every worker hears of a change.
    constexpr std::size_t weight = 1024;
    session.validator.count_bytes(weight, now_);
    watch_cells(session, in.number<bool>(), output);
  } else if (is_full(output)) {
    session.link->close(fmt::format("the world has left {} bytes of messages untaken, which is the limit",
                                    UnackedInputs::max_bytes));
  } else {
    take_input(session, kind == FromClient::call, in, output);
  }
}

void SessionTable::take_input(ClientSession& session, bool is_call, ByteReader& in, ReaderOutput& output) {
  // Threads would wait for each other if they reported every input.
  constexpr std::size_t bytes_per_report = std::size_t{64} << 10U;
  const std::size_t before = output.inputs.size();
  if (!session.validator.take(is_call, in, now_, output.inputs)) {
    ++output.messages_dropped;
    return;
  }
  ClientEvent& event =
      output.events.emplace_back(ClientEvent{ClientEvent::Kind::message, session.user, session.connection});
  event.size = static_cast<std::uint32_t>(output.inputs.size() - before);
  output.unreported_bytes += sizeof event + event.size;
  if (output.unreported_bytes >= bytes_per_report) output_bytes_ += std::exchange(output.unreported_bytes, 0);
}

bool SessionTable::is_full(const ReaderOutput& output) const {
  return dependencies_.unacked.is_full(output_bytes_ + output.unreported_bytes);
}

void SessionTable::on_readers_done() {
  for (ReaderOutput& output : outputs_) hand_in(output);
}

void SessionTable::hand_in(ReaderOutput& output) {
  constexpr std::size_t worth_keeping = std::size_t{4} << 20U;
  ByteReader inputs{output.inputs.bytes()};
  for (const ClientEvent& event : output.events) dependencies_.unacked.add(event, inputs.raw(event.size));
  dependencies_.statistics.messages_taken += output.events.size();
  dependencies_.statistics.messages_dropped += std::exchange(output.messages_dropped, 0);
  for (; output.cell_watchers > 0; --output.cell_watchers)
    dependencies_.subscriptions.add({SubscriptionKey::Kind::cells});
  for (; output.cell_watchers < 0; ++output.cell_watchers)
    dependencies_.subscriptions.remove({SubscriptionKey::Kind::cells});
  if (output.inputs.size() > worth_keeping) output = {};
  output.events.clear();
  output.inputs.clear();
  output.unreported_bytes = 0;
  output_bytes_ = 0;
}

bool SessionTable::on_state(transport::ClientIndex /*client*/, std::uint64_t /*packet*/,
                            ByteView /*section*/) {
  throw InputError("a client has no state to send");
}

/// A client connects again by itself after these causes. It gets the time that it would have had if its
/// connection had only gone silent, as one over UDP does.
double SessionTable::reconnect_grace_seconds(const ClientSession& session,
                                             const protocol::CloseStatus& status) const {
  if (status.cause != protocol::CloseCause::carrier_lost && status.cause != protocol::CloseCause::overflow)
    return 0;
  const Duration limit = session.validator.silence_limit();
  return limit == Duration::max() ? dependencies_.schema.options().reconnect_seconds : in_seconds(limit);
}

void SessionTable::on_disconnect(transport::ClientIndex client, const protocol::CloseStatus& status) {
  const auto session = std::move(by_index_[client]);
  std::erase(sessions_, session.get());
  const bool has_broken_rule = !status.by_peer && (status.cause == protocol::CloseCause::violation ||
                                                   status.cause == protocol::CloseCause::overflow);
  dependencies_.statistics.violations += has_broken_rule ? 1 : 0;
  session->add_link_counts_to(dependencies_.statistics);
  if (!session->is_ready) return on_refusal(session->user.value, status);
  if (has_broken_rule && !is_shutting_down_)
    dependencies_.log(fmt::format("user {} is cut off: {:?}", session->user.value, status.reason));
  if (session->watches_cells) dependencies_.subscriptions.remove({SubscriptionKey::Kind::cells});
  dependencies_.subscriptions.withdraw(session->subscriptions);
  dependencies_.subscriptions.remove({SubscriptionKey::Kind::user, 0, session->user.value});
  if (!is_shutting_down_) {
    dependencies_.unacked.add(
        {ClientEvent::Kind::disconnect, session->user, session->connection},
        encode(dependencies_.schema.ticks_in(reconnect_grace_seconds(*session, status))));
  }
  if (find(session->user) != session.get()) return;
  by_user_.erase(session->user.value);
  presence_changes_.emplace_back(session->user, false);
}

void SessionTable::on_refusal(std::uint64_t user, const protocol::CloseStatus& status) {
  using enum protocol::CloseCause;
  // Nobody has refused a client that goes away, or gives up to try again.
  const bool has_left = status.cause == carrier_lost || (status.cause == closed && status.by_peer);
  if (has_left || is_shutting_down_) return;
  dependencies_.log(fmt::format("user {} {}: {:?}", user,
                                status.cause == timed_out ? "has not finished connecting" : "is refused",
                                status.reason));
}

}  // namespace shardless::gateway
