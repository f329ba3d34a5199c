#include "gateway/feeder.hpp"

#include "world/publisher.hpp"

namespace shardless::gateway {

void Feeder::obey(const FeedOrder& order) {
  if (order.ends) {
    customers_.erase(order.gateway);
    return;
  }
  Customer& customer = customers_[order.gateway];
  customer.wishlist.change(order.wants);
  customer.entities_from = order.entities_from;
}

std::map<GatewayId, Piece> Feeder::cut(std::uint64_t tick) {
  constexpr double seconds_between_cells = 0.5;
  std::map<GatewayId, Piece> pieces;
  for (auto& [id, customer] : customers_) {
    Piece& piece = pieces[id];
    piece.tick = tick;
    piece.has_entities = tick >= customer.entities_from;
    for (const auto& worker : workers_)
      std::ranges::copy(worker->state().post.outbox.for_gateways, std::back_inserter(piece.cell_bytes));
    if (piece.has_entities) add_entities(customer, piece);
    add_destroyed(piece, tick <= customer.entities_from);
    if (piece.has_entities && customer.wishlist.has({Want::Kind::cells}) &&
        tick % catalogue_->ticks_in(seconds_between_cells) == 0)
      piece.cells = describe_cells(workers_);
  }
  if (!pieces.empty()) add_dispatches(pieces);
  return pieces;
}

void Feeder::add_dispatches(std::map<GatewayId, Piece>& pieces) const {
  const auto add = [&](ChannelIndex channel, const Letter& letter) {
    const Envelope& envelope = *letter.envelope;
    if (!leads_to_clients(envelope.route)) return;
    ByteWriter value;
    catalogue_->plan.channels[channel].channel.type->encode(value, letter.value, 1);
    const Dispatch dispatch{envelope, catalogue_->wire_messages[channel], value.take()};
    for (const auto& [id, customer] : customers_) {
      if (envelope.route != Route::client || customer.wishlist.has({Want::Kind::user, 0, envelope.target}))
        pieces[id].dispatches.push_back(dispatch);
    }
  };
  for (const auto& worker : workers_) {
    for (const Parcel& parcel : worker->state().post.in_flight.letters.parcels()) {
      if (!catalogue_->plan.channels[parcel.channel()].max_to_clients) continue;
      for (std::uint32_t index = 0; index < parcel.size(); ++index) add(parcel.channel(), parcel[index]);
    }
  }
}

void Feeder::add_entities(Customer& customer, Piece& piece) const {
  auto former = std::exchange(customer.cells, {});
  for (const auto& worker : workers_) {
    const WorkerState& state = worker->state();
    std::vector<CellFeed*> feeds;
    for (const auto& site : state.sites) {
      const std::pair key{state.self, site->serial};
      customer.cells.insert(former.extract(key));
      feeds.push_back(&customer.cells[key]);
    }
    state.environment.executor.for_each(feeds.size(), [&](std::size_t index) {
      Site& site = *state.sites[index];
      const Box territory = state.layout.partition().territory(site.key());
      const DVec3 beyond{catalogue_->plan.world.attachment_reach};
      const Box region{territory.min - beyond, territory.max + beyond};
      feeds[index]->run(*catalogue_, customer.wishlist, site.data.store,
                        site.address.cell ? &region : nullptr);
    });
  }
  for (auto& [key, feed] : former) feed.release_all();
  for (auto* feeds : {&customer.cells, &former}) {
    for (auto& [key, feed] : *feeds) {
      if (feed.entities.size() != 0) piece.entities.push_back(feed.entities.take());
      std::ranges::copy(std::exchange(feed.released, {}), std::back_inserter(piece.released));
    }
  }
  customer.wishlist.settle();
}

void Feeder::add_destroyed(Piece& piece, bool is_new_to_gateway) const {
  // Layers and attachments can despawn an entity after it has left the worker that was sending it.
  const Plan& plan = catalogue_->plan;
  const bool names_all = is_new_to_gateway || !plan.layers.empty() || plan.attaches();
  std::ranges::sort(piece.released);
  for (const auto& worker : workers_) {
    std::ranges::copy_if(worker->state().despawned, std::back_inserter(piece.destroyed), [&](EntityId id) {
      return names_all || std::ranges::binary_search(piece.released, id);
    });
  }
}

}  // namespace shardless::gateway
