// The calls of `Gateway` that serve the inspector.

#include "gateway/gateway.hpp"

#include "transport/ticket.hpp"

namespace shardless::gateway {
namespace {

ClientSummary summary_of(const ClientSession& session, const transport::ConnectionServer& server,
                         Instant now) {
  const protocol::LinkStatistics link = session.link->statistics();
  return {.user = std::to_string(session.user.value),
          .avatar = session.viewer.avatar(),
          .space = session.viewer.space(),
          .address = server.peer(session.index).address.text(),
          .seconds = in_seconds(now - session.arrived),
          .round_trip_ms = 1000 * in_seconds(link.round_trip),
          .loss = link.loss,
          .bytes_sent = link.bytes_sent,
          .bytes_received = link.bytes_received,
          .in_view = session.sender.view.size(),
          .queued_bytes = link.send_queue};
}

InterestShape placed_shape(const CompiledInterest::Node& node, const Position& centre, const DVec3& facing) {
  InterestShape shape{.centre = centre, .radius = node.radius, .margin = node.margin};
  if (node.kind == NodeKind::box) {
    shape.kind = "box";
    shape.half_sides = node.extent;
  } else if (node.kind == NodeKind::cone) {
    shape.kind = "cone";
    shape.direction = node.extent != DVec3{} ? node.extent : facing;
    shape.half_angle = node.half_angle;
  } else {
    shape.kind = node.kind == NodeKind::sphere ? "sphere" : "cylinder";
  }
  return shape;
}

std::vector<InterestShape> shapes_of(const Viewer& viewer, const DVec3& facing, double tick_hz) {
  std::vector<InterestShape> shapes;
  for (const CompiledInterest::Watch& watch : viewer.interest().watches) {
    std::vector<bool> is_negated(watch.nodes.size());
    for (std::size_t index = 0; index < watch.nodes.size(); ++index) {
      const CompiledInterest::Node& node = watch.nodes[index];
      for (std::size_t operand = 1; node.kind == NodeKind::negation && operand < node.size; ++operand)
        is_negated[index + operand].flip();
      const std::optional<Position> centre = viewer.centre_of(node);
      if (!node.is_shape() || !centre) continue;
      InterestShape& shape = shapes.emplace_back(placed_shape(node, *centre, facing));
      shape.hz = tick_hz / watch.period;
      shape.is_negated = is_negated[index];
    }
  }
  return shapes;
}

}  // namespace

std::vector<ClientSummary> Gateway::clients(UserId after, std::size_t limit) const {
  std::vector<const ClientSession*> later;
  std::ranges::copy_if(session_table_.sessions(), std::back_inserter(later),
                       [&](const ClientSession* session) {
                         return session->user > after && session_table_.find(session->user) == session;
                       });
  const auto end = later.begin() + static_cast<std::ptrdiff_t>(std::min(limit, later.size()));
  std::ranges::partial_sort(later, end, {}, &ClientSession::user);
  std::vector<ClientSummary> list;
  for (const ClientSession* session : std::span{later.begin(), end})
    list.push_back(summary_of(*session, server_, now_));
  return list;
}

std::optional<ClientDetails> Gateway::details(UserId user) {
  ClientSession* const session = session_table_.find(user);
  if (session == nullptr) return std::nullopt;
  if (!session->meter || session->meter->has_lapsed(now_))
    session->meter = std::make_unique<BandwidthMeter>(*schema_, entities_, *session->link, now_);
  session->meter->renew(now_);
  const Viewer& viewer = session->viewer;
  ClientDetails details{.client = summary_of(*session, server_, now_),
                        .origin = viewer.origin(),
                        .components = session->meter->bytes(),
                        .seconds_counted = session->meter->seconds(now_)};
  // Between `apply` and `send`, the viewer may still go by an avatar that is one no more.
  if (!viewer.has_interest() || viewer.self() != entities_.avatar_of(user)) return details;

  const double tick_hz = schema_->plan.world.tick_hz;
  details.shapes = shapes_of(
      viewer, viewer.self() != no_slot ? entities_.avatar_data(viewer.self()).facing : DVec3{}, tick_hz);
  session->sender.view.each_held([&](SlotIndex slot, const Delivery& delivery) {
    const EntityCache::Entry& entity = entities_[slot];
    if (entity.state != EntityCache::State::present || details.entities.size() == ClientDetails::max_entities)
      return;
    details.entities.push_back({entities_.id(slot),
                                entity.is_placed ? std::optional{entity.position} : std::nullopt,
                                tick_hz / delivery.interval});
  });
  return details;
}

std::vector<QueueGauge> Gateway::queues() const {
  std::size_t not_ready = 0;
  std::size_t waiting = 0;
  std::size_t most_waiting = 0;
  for (const ClientSession* session : session_table_.sessions()) {
    const std::size_t bytes = session->link->statistics().send_queue;
    not_ready += session->is_ready ? 0 : 1;
    waiting += bytes;
    most_waiting = std::max(most_waiting, bytes);
  }
  return {{"connections", session_table_.sessions().size(), listen_config_->max_clients},
          {"connections_not_ready", not_ready},
          {"input_bytes_not_durable", unacked_.bytes(), UnackedInputs::max_bytes},
          {"ticks_not_durable", unacked_.ticks()},
          {"bytes_for_all_clients", waiting},
          {"bytes_for_slowest_client", most_waiting,
           transport::link_options(schema_->protocol()).max_send_queue}};
}

}  // namespace shardless::gateway
