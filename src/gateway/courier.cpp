#include "gateway/courier.hpp"

#include "replicate/ticket.hpp"

#include <fmt/format.h>

namespace shardless::gateway {

using replicate::FromGateway;

Courier::Courier(const Catalogue& catalogue, const Mirror& mirror, Lobby& lobby, const Logger& log)
    : catalogue_(&catalogue),
      mirror_(&mirror),
      lobby_(&lobby),
      log_(&log),
      hooks_(catalogue.options().hooks ? catalogue.options().hooks() : nullptr) {}

void Courier::take(std::vector<Dispatch> dispatches) {
  std::ranges::sort(dispatches, [](const Dispatch& left, const Dispatch& right) {
    return in_canonical_order({&left.envelope, nullptr, nullptr}, {&right.envelope, nullptr, nullptr});
  });
  for (const auto& [envelope, type, bytes] : dispatches) {
    const auto index = static_cast<std::uint32_t>(parcels_.size());
    const bool is_addressed = envelope.route == Route::client || envelope.route == Route::subscribed_clients;
    if (envelope.route == Route::viewers) {
      const SlotIndex slot = mirror_->find({envelope.target});
      if (slot == no_slot) continue;
      viewed_[slot].push_back(index);
    } else {
      (is_addressed ? addressed_[{envelope.route, envelope.target}] : broadcast_).push_back(index);
    }
    Parcel& parcel = parcels_.emplace_back(Parcel{envelope, connection::Channel::reliable});
    if (type == Catalogue::kick_type) {
      parcel.kick_reason = decode<Kick>(bytes).reason;
      continue;
    }
    const bool is_reply = envelope.role == Envelope::Role::reply;
    ByteWriter message = replicate::begin_message(is_reply ? FromGateway::reply : FromGateway::message);
    if (is_reply) message.number(static_cast<std::uint32_t>(envelope.request));
    message.count(type);
    message.raw(bytes.data(), bytes.size());
    parcel.message = std::make_shared<const FramedMessage>(message.take());
    if (!is_reply)
      parcel.channel = replicate::channel_for(catalogue_->schema().to_clients.at(type).reliability);
  }
}

void Courier::clear() {
  parcels_.clear();
  addressed_.clear();
  viewed_.clear();
  broadcast_.clear();
}

bool Courier::is_for(const Parcel& parcel, Patron& patron) {
  return parcel.envelope.role != Envelope::Role::reply || patron.intake.has_made(parcel.envelope.request);
}

void Courier::hand_over(const Parcel& parcel, Patron& patron) {
  if (!parcel.message) return patron.dismiss(parcel.kick_reason);
  if (parcel.channel == connection::Channel::reliable)
    return patron.stream.messages.send(*patron.link, parcel.message);
  patron.link->send(parcel.channel, parcel.message->frame);
}

void Courier::deliver(Patron& patron) const {
  patron.stream.messages.advance(*patron.link);
  if (parcels_.empty()) return;
  absl::InlinedVector<std::uint32_t, 32> own;
  const auto add = [&](Route route, std::uint64_t target) {
    if (const auto found = addressed_.find({route, target}); found != addressed_.end())
      own.insert(own.end(), found->second.begin(), found->second.end());
  };
  add(Route::client, patron.user.value);
  if (patron.viewer.self() != no_slot) {
    for (const Topic topic : mirror_->personal(patron.viewer.self()).subscriptions.topics)
      add(Route::subscribed_clients, topic.hash());
  }
  // Looking one entity up in a view costs about as much as going through so many.
  constexpr std::size_t cost_of_search = 16;
  const View& view = patron.stream.view;
  if (view.handles().in_use() < cost_of_search * viewed_.size()) {
    view.each_slot([&](SlotIndex slot) {
      if (const auto found = viewed_.find(slot); found != viewed_.end())
        own.insert(own.end(), found->second.begin(), found->second.end());
    });
  } else {
    for (const auto& [slot, indices] : viewed_) {
      if (view.has(slot)) own.insert(own.end(), indices.begin(), indices.end());
    }
  }
  if (!own.empty()) {
    own.insert(own.end(), broadcast_.begin(), broadcast_.end());
    std::ranges::sort(own);
  }
  using Indices = std::span<const std::uint32_t>;
  for (const std::uint32_t index : own.empty() ? Indices{broadcast_} : Indices{own}) {
    if (is_for(parcels_[index], patron)) hand_over(parcels_[index], patron);
  }
}

void Courier::report_cells(std::span<const Piece> pieces, const Ledger& ledger) {
  if (!pieces.front().cells) return;
  CellsReport report{pieces.front().tick, ledger.entities, ledger.handovers};
  for (const Piece& piece : pieces) std::ranges::copy(piece.cells.value(), std::back_inserter(report.cells));
  report.cell_count = report.cells.size();
  report.cells.resize(std::min(report.cell_count, CellsReport::max_cells));
  ByteWriter message = replicate::begin_message(FromGateway::cells);
  encode(message, report);
  const connection::Frame frame{message.bytes()};
  for (Patron* patron : lobby_->patrons()) {
    // A client that is slow to take one report is spared the next.
    if (patron->watches_cells &&
        patron->link->statistics().send_queue < frame.size() + connection::max_payload)
      patron->link->send(connection::Channel::reliable, frame);
  }
}

void Courier::run_hooks(std::span<const Piece> pieces) {
  tick_ = pieces.front().tick;
  const auto comings = lobby_->take_comings();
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
  for (const auto& coming : comings)
    guarded([&] {
      coming.second ? hooks_->on_connect(*this, coming.first) : hooks_->on_disconnect(*this, coming.first);
    });
  for (const Piece& piece : pieces) {
    for (const auto& told : piece.cell_bytes)
      guarded([&] { hooks_->on_cell_bytes(*this, told.first, told.second); });
  }
  guarded([&] { hooks_->on_tick(*this); });
}

std::vector<UserId> Courier::users() const {
  std::vector<UserId> users;
  for (const Patron* patron : lobby_->patrons()) {
    if (lobby_->find(patron->user) == patron) users.push_back(patron->user);
  }
  std::ranges::sort(users);
  return users;
}

std::optional<Position> Courier::position_of(UserId user) const {
  const SlotIndex slot = mirror_->avatar_of(user);
  return slot != no_slot && (*mirror_)[slot].is_placed ? std::optional{(*mirror_)[slot].position}
                                                       : std::nullopt;
}

void Courier::send_from_hook(UserId user, ByteWriter message, ByteView content, Reliability reliability) {
  if (content.size() > catalogue_->protocol().max_message) {
    throw UsageError(fmt::format("cannot send a client {} bytes: ProtocolOptions::max_message is {}",
                                 content.size(), catalogue_->protocol().max_message));
  }
  message.raw(content.data(), content.size());
  if (Patron* patron = lobby_->find(user)) {
    hand_over(
        {{}, replicate::channel_for(reliability), std::make_shared<const FramedMessage>(message.take())},
        *patron);
  }
}

void Courier::send_bytes(UserId user, ByteView bytes, Reliability reliability) {
  send_from_hook(user, replicate::begin_message(FromGateway::bytes), bytes, reliability);
}

void Courier::send_encoded(UserId user, std::string_view type, const Bytes& bytes) {
  const auto index = replicate::find_type(catalogue_->schema().to_clients, type);
  if (!index)
    throw UsageError(fmt::format("{0} cannot be sent to clients; add protocol.to_clients<{0}>()", type));
  ByteWriter message = replicate::begin_message(FromGateway::message);
  message.count(*index);
  send_from_hook(user, std::move(message), bytes, catalogue_->schema().to_clients[*index].reliability);
}

void Courier::kick(UserId user, std::string reason) {
  if (const Patron* patron = lobby_->find(user)) patron->dismiss(std::move(reason));
}

}  // namespace shardless::gateway
