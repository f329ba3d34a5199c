#include "replication/delta_publisher.hpp"

namespace shardless::replication {

void DeltaPublisher::apply(const PublishOrder& order) {
  if (order.ends) {
    subscribers_.erase(order.gateway);
    return;
  }
  Subscriber& subscriber = subscribers_[order.gateway];
  subscriber.subscriptions.change(order.subscriptions);
  subscriber.entities_from = order.entities_from;
}

std::map<GatewayId, TickDelta> DeltaPublisher::make_deltas(std::uint64_t tick) {
  constexpr double seconds_between_cells = 0.5;
  std::map<GatewayId, TickDelta> deltas;
  for (auto& [id, subscriber] : subscribers_) {
    TickDelta& delta = deltas[id];
    delta.tick = tick;
    delta.has_entities = tick >= subscriber.entities_from;
    delta.cell_bytes = world_.bytes_for_gateways();
    if (delta.has_entities) add_entities(subscriber, delta);
    add_destroyed(delta, tick <= subscriber.entities_from);
    if (delta.has_entities && subscriber.subscriptions.has({SubscriptionKey::Kind::cells}) &&
        tick % schema_->ticks_in(seconds_between_cells) == 0)
      delta.cells = world_.cell_infos();
  }
  if (!deltas.empty()) add_outbound_messages(deltas);
  return deltas;
}

void DeltaPublisher::add_outbound_messages(std::map<GatewayId, TickDelta>& deltas) const {
  const auto add = [&](ChannelIndex channel, const MessageRef& message) {
    const Envelope& envelope = *message.envelope;
    if (!leads_to_clients(envelope.route)) return;
    ByteWriter value;
    schema_->plan.channels[channel].channel.type->encode(value, message.value, 1);
    const OutboundMessage outbound{envelope, schema_->wire_messages[channel], value.take()};
    for (const auto& [id, subscriber] : subscribers_) {
      if (envelope.route != Route::client ||
          subscriber.subscriptions.has({SubscriptionKey::Kind::user, 0, envelope.target}))
        deltas[id].outbound_messages.push_back(outbound);
    }
  };
  world_.each_buffer_in_flight([&](const MessageBuffer& buffer) {
    if (!schema_->plan.channels[buffer.channel()].max_to_clients) return;
    for (std::uint32_t index = 0; index < buffer.size(); ++index) add(buffer.channel(), buffer[index]);
  });
}

void DeltaPublisher::add_entities(Subscriber& subscriber, TickDelta& delta) const {
  auto former = std::exchange(subscriber.cells, {});
  const std::vector<LocalView::CellView> cells = world_.cells();
  std::vector<CellPublisher*> publishers;
  for (const LocalView::CellView& cell : cells) {
    subscriber.cells.insert(former.extract(cell.id));
    publishers.push_back(&subscriber.cells[cell.id]);
  }
  world_.run_in_parallel(cells.size(), [&](std::size_t index) {
    const Box territory = cells[index].territory.value_or(Box{});
    const DVec3 beyond{schema_->plan.world.attachment_reach};
    const CellRegion region{{territory.min - beyond, territory.max + beyond}, cells[index].key};
    publishers[index]->run(*schema_, subscriber.subscriptions, *cells[index].store,
                           cells[index].territory ? &region : nullptr);
  });
  for (auto& [cell, publisher] : former) publisher.release_all();
  for (auto* cell_publishers : {&subscriber.cells, &former}) {
    for (auto& [cell, publisher] : *cell_publishers) {
      if (publisher.entities.size() != 0) delta.entities.push_back(publisher.entities.take());
      std::ranges::copy(std::exchange(publisher.released, {}), std::back_inserter(delta.released));
    }
  }
  subscriber.subscriptions.clear_changes();
}

void DeltaPublisher::add_destroyed(TickDelta& delta, bool is_new_to_gateway) const {
  // Layers and attachments can despawn an entity after it has left the worker that was sending it.
  const Plan& plan = schema_->plan;
  const bool names_all = is_new_to_gateway || !plan.layers.empty() || plan.attaches();
  std::ranges::sort(delta.released);
  std::ranges::copy_if(world_.despawned(), std::back_inserter(delta.destroyed), [&](EntityId id) {
    return names_all || std::ranges::binary_search(delta.released, id);
  });
}

}  // namespace shardless::replication
