// The calls of `TileMatcher` that find the seats that a constraint selects.

#include "gateway/interest/tile_matcher.hpp"

namespace shardless::gateway {

SeatMask TileMatcher::seats_of(std::span<const SlotIndex> slots) const {
  SeatMask seats = 0;
  for (const SlotIndex slot : slots) seats |= seat_of(slot);
  return seats;
}

SeatMask TileMatcher::first_owned() const {
  return seats_equal_to(tile_->owners(), positions_.count, viewer_->user().value);
}

SeatMask TileMatcher::second_owned() const {
  return seats_where(seats_ & tile_->with_second_owner, [&](unsigned seat) {
    return entities_->second_owner(tile_->slot(seat)) == viewer_->user();
  });
}

SeatMask TileMatcher::in_shape(const CompiledInterest::Node& shape, bool is_in_view) const {
  const std::optional<Position> centre = viewer_->centre_of(shape);
  if (!centre) return 0;
  const auto plain = [](const auto& vector) { return Metric::Vector{vector.x, vector.y, vector.z}; };
  Metric metric = from_avatar_;
  metric.from = plain(*centre);
  metric.has_height = metric.has_height && shape.kind != NodeKind::cylinder;
  const double margin = is_in_view ? shape.margin : 0;
  if (shape.kind == NodeKind::box) return seats_in_box(positions_, metric, plain(shape.extent), margin);
  const double squared_radius = (shape.radius + margin) * (shape.radius + margin);
  if (shape.kind != NodeKind::cone) return seats_in_ring(positions_, metric, -1, squared_radius);
  if (viewer_->self() == no_slot) return 0;
  return seats_in_cone(positions_, metric, plain(viewer_->direction_of(shape)), shape.cosine, squared_radius);
}

SeatMask TileMatcher::with_property(const CompiledInterest::Node& node, SeatMask seats) {
  const std::optional<std::uint64_t> value =
      node.kind == NodeKind::same ? viewer_->value_of(node) : node.value;
  if (!value) return 0;
  const auto holds = [&](unsigned seat) {
    const SlotIndex slot = tile_->slot(seat);
    if (node.kind == NodeKind::entity) return entities_->id(slot).value == value;
    if (node.kind == NodeKind::has)
      return (*entities_)[slot].archetype->components.has(static_cast<TypeIndex>(node.component));
    const TrackedValue* leaf_values = entities_->leaf_values(slot, node.component);
    return leaf_values != nullptr && node.compared(leaf_values[node.leaf].value()) == value;
  };
  if (tiling_ == nullptr) return seats_where(seats, holds);
  const auto [entry, is_new] =
      known_properties_.try_emplace({tile_, node.kind, node.component, node.leaf, *value});
  if (is_new) entry->second = seats_where(tile_->taken, holds);
  return seats & entry->second;
}

SeatMask TileMatcher::matching(const CompiledInterest::Node* node, SeatMask seats, bool is_in_view) {
  if (seats == 0) return 0;
  const CompiledInterest::Node* const end = node + node->size;
  SeatMask found = 0;
  switch (node->kind) {
    case NodeKind::everything:
      return seats;
    case NodeKind::self:
      return seats & self_;
    case NodeKind::owned:
      return seats & owned_seats();
    case NodeKind::entity:
    case NodeKind::has:
    case NodeKind::equals:
    case NodeKind::same:
      return with_property(*node, seats);
    case NodeKind::referenced:
      for (const auto& [field, slot] : references_)
        found |= field == Viewer::field_key(*node) ? seat_of(slot) : 0;
      return seats & found;
    case NodeKind::negation:
      // The margin of what is left out keeps out those who are out already.
      return seats & ~matching(node + 1, seats, !is_in_view);
    case NodeKind::all_of:
      for (++node; node != end; node += node->size) seats = matching(node, seats, is_in_view);
      return seats;
    case NodeKind::any_of:
      for (++node; node != end; node += node->size) found |= matching(node, seats & ~found, is_in_view);
      return found;
    default:
      return seats & tile_->placed & in_shape(*node, is_in_view);
  }
}

}  // namespace shardless::gateway
