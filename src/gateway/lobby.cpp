#include "gateway/lobby.hpp"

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

using replicate::FromClient;

Lobby::Lobby(const Ties& ties, std::uint64_t first_connection)
    : ties_(ties), next_connection_(first_connection) {
  ByteWriter schema;
  ties.catalogue.schema().write(schema);
  schema_ = schema.take();
}

void Lobby::receive(Instant now, connection::UnixTime date, std::uint64_t tick, bool is_world_still) {
  now_ = now;
  tick_ = tick;
  is_world_still_ = is_world_still;
  ties_.server.receive(now, date, *this);
  for (const std::string& warning : ties_.server.take_warnings()) ties_.log(warning);
}

void Lobby::shut_down(const std::string& reason, Instant now) {
  is_shutting_down_ = true;
  ties_.server.shut_down(reason, now, *this);
}

void Lobby::evict(const Eviction& eviction) const {
  const Patron* patron = find(eviction.user);
  if (patron == nullptr || patron->connection != eviction.connection) return;
  eviction.is_replaced ? patron->dismiss("the user has connected again")
                       : patron->link->close("the world had lost touch with the gateway");
}

Patron* Lobby::find(UserId user) const {
  const auto found = by_user_.find(user.value);
  return found != by_user_.end() ? found->second : nullptr;
}

void Lobby::sort_by_place() {
  std::vector<std::pair<std::uint64_t, connection::ClientIndex>> places;
  places.reserve(patrons_.size());
  for (const Patron* patron : patrons_) {
    const DVec2 place = patron->viewer.origin().value_or(Position{}).xy();
    places.emplace_back(place_on_curve(place / ties_.catalogue.plan.world.reach), patron->index);
  }
  std::ranges::sort(places);
  std::ranges::transform(places, patrons_.begin(),
                         [&](const auto& place) { return seats_[place.second].get(); });
}

void Lobby::on_connect(connection::ClientIndex client, const connection::Identity& identity) {
  if (client >= seats_.size()) seats_.resize(client + 1);
  seats_[client] = ties_.server.memory().make<Patron>(
      ties_.catalogue, ties_.mirror, ties_.server.memory(), client, ties_.server.link(client),
      UserId{identity.user}, next_connection_++, ties_.server.silence_limit_of(client), now_);
  Patron& patron = *patrons_.emplace_back(seats_[client].get());
  if (patron.user == UserId{}) return patron.dismiss("a token needs a user id other than 0");
  const ByteView data = identity.given_data();
  patron.data.assign(data.begin(), data.end());

  const Position corner = ties_.catalogue.plan.domain.bounds().min;
  ByteWriter welcome = replicate::begin_message(replicate::FromGateway::welcome);
  encode(welcome, replicate::Welcome{identity.user,
                                     tick_,
                                     ties_.catalogue.plan.world.tick_hz,
                                     {corner, corner + ties_.catalogue.wrap_sides}});
  welcome.raw(schema_.data(), schema_.size());
  patron.link->send(connection::Channel::reliable, welcome.bytes());
}

void Lobby::admit(Patron& patron) {
  if (std::exchange(patron.is_ready, true)) throw InputError("it says twice that it is ready");
  if (Patron* former = std::exchange(by_user_[patron.user.value], &patron)) {
    former->dismiss("the user has connected again");
    comings_.emplace_back(patron.user, false);
  }
  comings_.emplace_back(patron.user, true);
  ++ties_.statistics.connections;
  ties_.demand.add({Want::Kind::user, 0, patron.user.value});
  ties_.backlog.add({Deed::Kind::connect, patron.user, patron.connection}, std::exchange(patron.data, {}));
}

void Lobby::watch_cells(Patron& patron, bool watches) {
  if (watches && !ties_.catalogue.options().shows_cells)
    throw InputError("it asks for the cells, but GatewayOptions::shows_cells is off");
  if (std::exchange(patron.watches_cells, watches) == watches) return;
  watches ? ties_.demand.add({Want::Kind::cells}) : ties_.demand.remove({Want::Kind::cells});
}

void Lobby::expect(connection::ClientIndex client, connection::Fetch what) const {
  if (client >= seats_.size()) return;
  if (what == connection::Fetch::seat) return fetch_ahead(&seats_[client]);
  if (const Patron* patron = seats_[client].get()) patron->fetch_up_to(patron->viewer);
}

void Lobby::on_message(connection::ClientIndex client, connection::Channel channel, ByteView message) {
  Patron& patron = *seats_[client];
  patron.intake.weigh(message.size(), now_);
  ByteReader in{message};
  const auto kind = decode<FromClient>(in);
  const bool is_reliable = channel == connection::Channel::reliable;
  // It may have overtaken the client's `ready`.
  if (!is_reliable && (!patron.is_ready || is_world_still_ || ties_.backlog.is_full())) {
    ++ties_.statistics.messages_dropped;
    return;
  }
  if (kind == FromClient::ready) {
    admit(patron);
  } else if (!patron.is_ready || kind > FromClient::watch_cells) {
    throw InputError(fmt::format("a message of kind {} is out of place", static_cast<int>(kind)));
  } else if (kind == FromClient::received) {
    patron.stream.on_received(in.count());
  } else if (kind == FromClient::watch_cells) {
    // Every worker hears of a change.
    constexpr std::size_t weight = 1024;
    patron.intake.weigh(weight, now_);
    watch_cells(patron, in.number<bool>());
  } else if (ties_.backlog.is_full()) {
    patron.link->close(fmt::format("the world has left {} bytes of messages untaken, which is the limit",
                                   Backlog::max_bytes));
  } else if (patron.intake.take(kind == FromClient::call, in, now_, input_)) {
    ++ties_.statistics.messages_taken;
    ties_.backlog.add({Deed::Kind::message, patron.user, patron.connection}, input_.bytes());
  } else {
    ++ties_.statistics.messages_dropped;
  }
}

bool Lobby::on_state(connection::ClientIndex /*client*/, std::uint64_t /*packet*/, ByteView /*section*/) {
  throw InputError("a client has no state to send");
}

/// A client connects again by itself after these endings. It gets the time that it would have had if its
/// connection had only gone silent, as one over UDP does.
double Lobby::seconds_to_come_back(const Patron& patron, const connection::Ending& ending) const {
  if (ending.cause != connection::Cause::carrier_lost && ending.cause != connection::Cause::overflow)
    return 0;
  const Duration limit = patron.intake.silence_limit();
  return limit == Duration::max() ? ties_.catalogue.options().reconnect_seconds : in_seconds(limit);
}

void Lobby::on_disconnect(connection::ClientIndex client, const connection::Ending& ending) {
  const auto patron = std::move(seats_[client]);
  std::erase(patrons_, patron.get());
  const bool has_broken_rule = !ending.by_peer && (ending.cause == connection::Cause::violation ||
                                                   ending.cause == connection::Cause::overflow);
  ties_.statistics.violations += has_broken_rule ? 1 : 0;
  patron->add_link_counts_to(ties_.statistics);
  if (!patron->is_ready) return on_refusal(patron->user.value, ending);
  if (has_broken_rule && !is_shutting_down_)
    ties_.log(fmt::format("user {} is cut off: {:?}", patron->user.value, ending.reason));
  watch_cells(*patron, false);
  ties_.demand.withdraw(patron->demand);
  ties_.demand.remove({Want::Kind::user, 0, patron->user.value});
  if (!is_shutting_down_) {
    ties_.backlog.add({Deed::Kind::disconnect, patron->user, patron->connection},
                      encode(ties_.catalogue.ticks_in(seconds_to_come_back(*patron, ending))));
  }
  if (find(patron->user) != patron.get()) return;
  by_user_.erase(patron->user.value);
  comings_.emplace_back(patron->user, false);
}

void Lobby::on_refusal(std::uint64_t user, const connection::Ending& ending) {
  using enum connection::Cause;
  // Nobody has refused a client that goes away, or gives up to try again.
  const bool has_left = ending.cause == carrier_lost || (ending.cause == closed && ending.by_peer);
  if (has_left || is_shutting_down_) return;
  ties_.log(fmt::format("user {} {}: {:?}", user,
                        ending.cause == timed_out ? "has not finished connecting" : "is refused",
                        ending.reason));
}

}  // namespace shardless::gateway
