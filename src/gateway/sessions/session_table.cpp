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

SessionTable::SessionTable(const Dependencies& ties, std::uint64_t first_connection)
    : ties_(ties), next_connection_(first_connection) {
  ByteWriter schema;
  ties.replication_schema.schema().write(schema);
  schema_ = schema.take();
}

void SessionTable::receive(Instant now, protocol::UnixTime date, std::uint64_t tick, bool is_world_still) {
  now_ = now;
  tick_ = tick;
  is_world_still_ = is_world_still;
  ties_.server.receive(now, date, *this);
  for (const std::string& warning : ties_.server.take_warnings()) ties_.log(warning);
}

void SessionTable::shut_down(const std::string& reason, Instant now) {
  is_shutting_down_ = true;
  ties_.server.shut_down(reason, now, *this);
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
  std::vector<std::pair<std::uint64_t, transport::ClientIndex>> places;
  places.reserve(sessions_.size());
  for (const ClientSession* session : sessions_) {
    const DVec2 place = session->viewer.origin().value_or(Position{}).xy();
    places.emplace_back(place_on_curve(place / ties_.replication_schema.plan.world.reach), session->index);
  }
  std::ranges::sort(places);
  std::ranges::transform(places, sessions_.begin(),
                         [&](const auto& place) { return seats_[place.second].get(); });
}

void SessionTable::on_connect(transport::ClientIndex client, const protocol::TokenUserData& identity) {
  if (client >= seats_.size()) seats_.resize(client + 1);
  seats_[client] = ties_.server.memory().make<ClientSession>(
      ties_.replication_schema, ties_.entity_cache, ties_.server.memory(), client, ties_.server.link(client),
      UserId{identity.user}, next_connection_++, ties_.server.silence_limit_of(client), now_);
  ClientSession& session = *sessions_.emplace_back(seats_[client].get());
  if (session.user == UserId{}) return session.dismiss("a token needs a user id other than 0");
  const ByteView data = identity.given_data();
  session.data.assign(data.begin(), data.end());

  const Position corner = ties_.replication_schema.plan.domain.bounds().min;
  ByteWriter welcome = protocol::begin_message(protocol::FromGateway::welcome);
  encode(welcome, protocol::Welcome{identity.user,
                                    tick_,
                                    ties_.replication_schema.plan.world.tick_hz,
                                    {corner, corner + ties_.replication_schema.wrap_sides}});
  welcome.raw(schema_.data(), schema_.size());
  session.link->send(protocol::LinkChannel::reliable, welcome.bytes());
}

void SessionTable::admit(ClientSession& session) {
  if (std::exchange(session.is_ready, true)) throw InputError("it says twice that it is ready");
  if (ClientSession* former = std::exchange(by_user_[session.user.value], &session)) {
    former->dismiss("the user has connected again");
    comings_.emplace_back(session.user, false);
  }
  comings_.emplace_back(session.user, true);
  ++ties_.statistics.connections;
  ties_.demand.add({SubscriptionKey::Kind::user, 0, session.user.value});
  ties_.unacked.add({ClientEvent::Kind::connect, session.user, session.connection},
                    std::exchange(session.data, {}));
}

void SessionTable::watch_cells(ClientSession& session, bool watches) {
  if (watches && !ties_.replication_schema.options().shows_cells)
    throw InputError("it asks for the cells, but GatewayOptions::shows_cells is off");
  if (std::exchange(session.watches_cells, watches) == watches) return;
  watches ? ties_.demand.add({SubscriptionKey::Kind::cells})
          : ties_.demand.remove({SubscriptionKey::Kind::cells});
}

void SessionTable::expect(transport::ClientIndex client, transport::PrefetchStep what) const {
  if (client >= seats_.size()) return;
  if (what == transport::PrefetchStep::slot) return fetch_ahead(&seats_[client]);
  if (const ClientSession* session = seats_[client].get()) session->fetch_up_to(session->viewer);
}

void SessionTable::on_message(transport::ClientIndex client, protocol::LinkChannel channel,
                              ByteView message) {
  ClientSession& session = *seats_[client];
  session.validator.weigh(message.size(), now_);
  ByteReader in{message};
  const auto kind = decode<FromClient>(in);
  const bool is_reliable = channel == protocol::LinkChannel::reliable;
  // It may have overtaken the client's `ready`.
  if (!is_reliable && (!session.is_ready || is_world_still_ || ties_.unacked.is_full())) {
    ++ties_.statistics.messages_dropped;
    return;
  }
  if (kind == FromClient::ready) {
    admit(session);
  } else if (!session.is_ready || kind > FromClient::watch_cells) {
    throw InputError(fmt::format("a message of kind {} is out of place", static_cast<int>(kind)));
  } else if (kind == FromClient::received) {
    session.stream.on_received(in.count());
  } else if (kind == FromClient::watch_cells) {
    // Every worker hears of a change.
    constexpr std::size_t weight = 1024;
    session.validator.weigh(weight, now_);
    watch_cells(session, in.number<bool>());
  } else if (ties_.unacked.is_full()) {
    session.link->close(fmt::format("the world has left {} bytes of messages untaken, which is the limit",
                                    UnackedInputs::max_bytes));
  } else if (session.validator.take(kind == FromClient::call, in, now_, input_)) {
    ++ties_.statistics.messages_taken;
    ties_.unacked.add({ClientEvent::Kind::message, session.user, session.connection}, input_.bytes());
  } else {
    ++ties_.statistics.messages_dropped;
  }
}

bool SessionTable::on_state(transport::ClientIndex /*client*/, std::uint64_t /*packet*/,
                            ByteView /*section*/) {
  throw InputError("a client has no state to send");
}

/// A client connects again by itself after these endings. It gets the time that it would have had if its
/// connection had only gone silent, as one over UDP does.
double SessionTable::seconds_to_come_back(const ClientSession& session,
                                          const protocol::CloseStatus& ending) const {
  if (ending.cause != protocol::CloseCause::carrier_lost && ending.cause != protocol::CloseCause::overflow)
    return 0;
  const Duration limit = session.validator.silence_limit();
  return limit == Duration::max() ? ties_.replication_schema.options().reconnect_seconds : in_seconds(limit);
}

void SessionTable::on_disconnect(transport::ClientIndex client, const protocol::CloseStatus& ending) {
  const auto session = std::move(seats_[client]);
  std::erase(sessions_, session.get());
  const bool has_broken_rule = !ending.by_peer && (ending.cause == protocol::CloseCause::violation ||
                                                   ending.cause == protocol::CloseCause::overflow);
  ties_.statistics.violations += has_broken_rule ? 1 : 0;
  session->add_link_counts_to(ties_.statistics);
  if (!session->is_ready) return on_refusal(session->user.value, ending);
  if (has_broken_rule && !is_shutting_down_)
    ties_.log(fmt::format("user {} is cut off: {:?}", session->user.value, ending.reason));
  watch_cells(*session, false);
  ties_.demand.withdraw(session->demand);
  ties_.demand.remove({SubscriptionKey::Kind::user, 0, session->user.value});
  if (!is_shutting_down_) {
    ties_.unacked.add({ClientEvent::Kind::disconnect, session->user, session->connection},
                      encode(ties_.replication_schema.ticks_in(seconds_to_come_back(*session, ending))));
  }
  if (find(session->user) != session.get()) return;
  by_user_.erase(session->user.value);
  comings_.emplace_back(session->user, false);
}

void SessionTable::on_refusal(std::uint64_t user, const protocol::CloseStatus& ending) {
  using enum protocol::CloseCause;
  // Nobody has refused a client that goes away, or gives up to try again.
  const bool has_left = ending.cause == carrier_lost || (ending.cause == closed && ending.by_peer);
  if (has_left || is_shutting_down_) return;
  ties_.log(fmt::format("user {} {}: {:?}", user,
                        ending.cause == timed_out ? "has not finished connecting" : "is refused",
                        ending.reason));
}

}  // namespace shardless::gateway
