// The calls of `Gateway` that serve the inspector.

#include "gateway/gateway.hpp"

#include "replicate/ticket.hpp"

namespace shardless::gateway {
namespace {

ClientCensus census_of(const Patron& patron, const connection::Server& server, Instant now) {
  const connection::LinkStatistics link = patron.link->statistics();
  return {.user = std::to_string(patron.user.value),
          .avatar = patron.viewer.avatar(),
          .address = server.peer(patron.index).address.text(),
          .seconds = in_seconds(now - patron.arrived),
          .round_trip_ms = 1000 * in_seconds(link.round_trip),
          .loss = link.loss,
          .bytes_sent = link.bytes_sent,
          .bytes_received = link.bytes_received,
          .in_view = patron.stream.view.handles().in_use(),
          .queued_bytes = link.send_queue};
}

InterestShape placed_shape(const Lens::Node& node, const Position& centre, const DVec3& facing) {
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
  for (const Lens::Watch& watch : viewer.lens().watches) {
    std::vector<bool> is_negated(watch.nodes.size());
    for (std::size_t index = 0; index < watch.nodes.size(); ++index) {
      const Lens::Node& node = watch.nodes[index];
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

std::vector<ClientCensus> Gateway::clients(UserId after, std::size_t limit) const {
  std::vector<const Patron*> later;
  std::ranges::copy_if(lobby_.patrons(), std::back_inserter(later), [&](const Patron* patron) {
    return patron->user > after && lobby_.find(patron->user) == patron;
  });
  const auto end = later.begin() + static_cast<std::ptrdiff_t>(std::min(limit, later.size()));
  std::ranges::partial_sort(later, end, {}, &Patron::user);
  std::vector<ClientCensus> list;
  for (const Patron* patron : std::span{later.begin(), end})
    list.push_back(census_of(*patron, server_, now_));
  return list;
}

std::optional<ClientDetails> Gateway::details(UserId user) {
  Patron* const patron = lobby_.find(user);
  if (patron == nullptr) return std::nullopt;
  if (!patron->tally || patron->tally->has_lapsed(now_))
    patron->tally = std::make_unique<Tally>(*catalogue_, mirror_, *patron->link, now_);
  patron->tally->renew(now_);
  const Viewer& viewer = patron->viewer;
  ClientDetails details{.client = census_of(*patron, server_, now_),
                        .origin = viewer.origin(),
                        .components = patron->tally->bytes(),
                        .seconds_counted = patron->tally->seconds(now_)};
  // Between `apply` and `send`, the viewer may still go by an avatar that is one no more.
  if (!viewer.has_lens() || viewer.self() != mirror_.avatar_of(user)) return details;

  const double tick_hz = catalogue_->plan.world.tick_hz;
  details.shapes =
      shapes_of(viewer, viewer.self() != no_slot ? mirror_.personal(viewer.self()).facing : DVec3{}, tick_hz);
  for (const SlotIndex slot : patron->stream.view.slots()) {
    if (slot == no_slot) continue;
    const Mirror::Outline& entity = mirror_[slot];
    const Verdict verdict = viewer.judge(slot, true, {mirror_.frame()});
    if (verdict.wanted == 0) continue;
    details.entities.push_back({mirror_.id(slot),
                                entity.is_placed ? std::optional{entity.position} : std::nullopt,
                                tick_hz / verdict.period});
    if (details.entities.size() == ClientDetails::max_entities) break;
  }
  return details;
}

std::vector<QueueGauge> Gateway::queues() const {
  std::size_t greeted = 0;
  std::size_t waiting = 0;
  std::size_t most_waiting = 0;
  for (const Patron* patron : lobby_.patrons()) {
    const std::size_t bytes = patron->link->statistics().send_queue;
    greeted += patron->is_ready ? 0 : 1;
    waiting += bytes;
    most_waiting = std::max(most_waiting, bytes);
  }
  return {{"connections", lobby_.patrons().size(), frontage_->max_clients},
          {"connections_not_ready", greeted},
          {"input_bytes_not_durable", backlog_.bytes(), Backlog::max_bytes},
          {"ticks_not_durable", backlog_.ticks()},
          {"bytes_for_all_clients", waiting},
          {"bytes_for_slowest_client", most_waiting,
           replicate::link_options(catalogue_->protocol()).max_send_queue}};
}

}  // namespace shardless::gateway
