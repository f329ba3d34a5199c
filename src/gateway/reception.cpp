#include "gateway/reception.hpp"

namespace shardless::gateway {
namespace {

using Mark = std::pair<edit::detail::Kind, std::uint64_t>;

/// A deed makes at most two inputs, and services need room too.
constexpr std::size_t max_deeds_per_tick = max_queued_inputs / 4;
static_assert(Bundle::max_deeds <= max_deeds_per_tick);

}  // namespace

void Reception::take(GatewayId gateway, Upload upload) {
  const auto [entry, is_new] = guests_.try_emplace(gateway, Guest{std::move(upload.past)});
  Guest& guest = entry->second;
  if (is_new && guest.past) {
    guest.is_disowned = guest.past->published + 1 < next_tick_;
    // No snapshot is completed before the gateways have had its tick, so what they say of those ticks holds.
    for (const Receipt& receipt : guest.past->receipts) {
      if (receipt.gateway == gateway && receipt.tick < first_tick_)
        taken_[gateway] = std::max(taken_[gateway], receipt.serial);
    }
  }
  std::ranges::move(upload.bundles, std::back_inserter(guest.bundles));
  if (is_new || !upload.wants.empty())
    std::ranges::move(upload.wants, std::back_inserter(orders_[gateway].wants));
}

void Reception::lose(GatewayId gateway) {
  if (guests_.erase(gateway) == 0) return;
  orders_[gateway] = {.ends = true};
  may_have_orphans_ = true;
}

std::vector<FeedOrder> Reception::take_orders() {
  std::vector<FeedOrder> orders;
  for (auto& [gateway, order] : std::exchange(orders_, {})) {
    order.gateway = gateway;
    if (!order.ends) order.entities_from = guests_.at(gateway).entities_from;
    orders.push_back(std::move(order));
  }
  return orders;
}

bool Reception::is_behind() const {
  // A paused world runs no tick that would admit a gateway, and must catch up with it all the same.
  return next_tick_ <= horizon_ || std::ranges::any_of(guests_, [&](const auto& entry) {
           const Guest& guest = entry.second;
           return guest.entities_from == FeedOrder::never && !guest.is_disowned && guest.past &&
                  guest.past->durable < next_tick_ && guest.past->published >= next_tick_;
         });
}

void Reception::admit_new_guests() {
  for (auto& [gateway, guest] : guests_) {
    if (guest.entities_from != FeedOrder::never) continue;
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
    for (const Receipt& receipt : guest.past->receipts) {
      const auto sender = guests_.find(receipt.gateway);
      if (sender != guests_.end() && receipt.tick >= next_tick_)
        sender->second.former_ticks[receipt.tick] = receipt.serial;
    }
  }
}

void Reception::change_session(UserId user, const std::optional<UserSession>& session, LiveWorld& live) {
  std::map<UserId, UserSession>& sessions = sessions_->by_user;
  if (const auto former = sessions.find(user); former != sessions.end()) {
    leaving_.erase({former->second.until, user});
    sessions.erase(former);
  }
  if (session) sessions.emplace(user, *session);
  if (session && session->gateway == 0) leaving_.emplace(session->until, user);
  live.submit({0, user.value, edit::send(background_worker, UserSessionChange{session})});
}

void Reception::orphan_users(LiveWorld& live) {
  const std::uint64_t until = next_tick_ + catalogue_->ticks_in(catalogue_->options().reconnect_seconds);
  for (const auto& [user, session] : std::map{sessions_->by_user}) {
    const auto guest = guests_.find(session.gateway);
    if (session.gateway != 0 && (guest == guests_.end() || guest->second.is_disowned))
      change_session(user, UserSession{0, session.connection, std::max(until, session.until)}, live);
  }
}

void Reception::submit_deed(GatewayId gateway, const Deed& deed, ByteView bytes, LiveWorld& live) {
  const UserId user = deed.user;
  const auto found = sessions_->by_user.find(user);
  const std::optional<UserSession> former =
      found != sessions_->by_user.end() ? std::optional{found->second} : std::nullopt;
  const bool is_current = former && former->gateway == gateway && former->connection == deed.connection;
  if (deed.kind == Deed::Kind::connect) {
    if (former && former->gateway != 0) evictions_.push_back({user, former->connection, true});
    change_session(user, UserSession{gateway, deed.connection, next_tick_ + settling_ticks}, live);
    live.submit({0, user.value,
                 former ? edit::send(user, Reconnected{{bytes.begin(), bytes.end()}})
                        : edit::send(user, Connected{{bytes.begin(), bytes.end()}})});
  } else if (deed.kind == Deed::Kind::disconnect) {
    const std::uint64_t back_by = next_tick_ + decode<std::uint64_t>(bytes);
    if (is_current) change_session(user, UserSession{.until = std::max(former->until, back_by)}, live);
  } else if (is_current) {
    if (deed.kind == Deed::Kind::presence) return;
    input_.sender = user.value;
    input_.bytes.assign(bytes.begin(), bytes.end());
    live.submit(input_);
  } else if (const Eviction eviction{user, deed.connection, former && former->gateway != 0};
             evictions_.empty() || evictions_.back() != eviction) {
    evictions_.push_back(eviction);
  }
}

void Reception::submit_bundles(GatewayId gateway, Guest& guest, LiveWorld& live, std::size_t& room) {
  std::uint64_t last = UINT64_MAX;
  if (is_behind()) {
    const auto later = guest.former_ticks.upper_bound(next_tick_);
    last = later == guest.former_ticks.begin() ? 0 : std::prev(later)->second;
  }
  std::uint64_t& taken = taken_[gateway];
  const std::uint64_t before = taken;
  for (; !guest.bundles.empty() && guest.bundles.front().serial <= last; guest.bundles.pop_front()) {
    const Bundle& bundle = guest.bundles.front();
    if (bundle.serial <= taken) continue;
    if (bundle.deeds.size() > room) break;
    room -= bundle.deeds.size();
    ByteReader bytes{bundle.bytes};
    for (const Deed& deed : bundle.deeds) submit_deed(gateway, deed, bytes.raw(deed.size), live);
    taken = bundle.serial;
  }
  if (taken != before) live.submit({0, gateway, encode(Mark{edit::detail::Kind::mark, taken})});
}

void Reception::submit(LiveWorld& live) {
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
  std::size_t room = max_deeds_per_tick;
  for (auto& [gateway, guest] : guests_) {
    if (guest.is_disowned) guest.bundles.clear();
    submit_bundles(gateway, guest, live, room);
  }
  while (!leaving_.empty() && leaving_.begin()->first <= next_tick_) {
    const UserId user = leaving_.begin()->second;
    change_session(user, std::nullopt, live);
    live.submit({0, user.value, edit::send(user, Disconnected{})});
  }
}

Ledger Reception::account(const Frame& frame) {
  next_tick_ = frame.tick + 1;
  Ledger ledger{.durable = sessions_ ? durable_ : frame.tick,
                .evictions = std::exchange(evictions_, {}),
                .entities = frame.statistics.entities,
                .handovers = frame.statistics.handovers};
  for (const WorldInput& input : frame.inputs) {
    ledger.input_hash = content_hash(input.bytes, combine(ledger.input_hash, input.sender));
    if (input.bytes.size() != 1 + sizeof(std::uint64_t)) continue;
    if (const auto [kind, serial] = decode<Mark>(input.bytes); kind == edit::detail::Kind::mark) {
      taken_[input.sender] = serial;
      ledger.receipts.push_back({input.sender, serial, frame.tick});
    }
  }
  for (const auto& [gateway, guest] : guests_) {
    if (guest.is_disowned) ledger.disowned.push_back(gateway);
  }
  return ledger;
}

}  // namespace shardless::gateway
