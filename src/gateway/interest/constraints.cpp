// The compiled side of the functions that make a `Constraint`.

#include <shardless/gateway/interest.hpp>
#include <shardless/sim/world_options.hpp>

namespace shardless {
namespace {

using detail::ConstraintNode;

/// A chain of one operator stays one level deep.
Constraint joined(ConstraintNode::Kind kind, Constraint left, Constraint right) {
  if (left.nodes.empty() || left.nodes.front().kind != kind)
    left.nodes.insert(left.nodes.begin(), {.kind = kind, .key = 1});
  const bool is_chain = !right.nodes.empty() && right.nodes.front().kind == kind;
  left.nodes.front().key += is_chain ? right.nodes.front().key : 1;
  std::move(right.nodes.begin() + (is_chain ? 1 : 0), right.nodes.end(), std::back_inserter(left.nodes));
  return left;
}

Constraint round_shape(ConstraintNode::Kind kind, bool is_relative, Position centre, Distance radius) {
  return {{{.kind = kind,
            .is_relative = is_relative,
            .centre = centre,
            .radius = radius.enter,
            .margin = radius.leave == radius.enter ? 0 : radius.leave - radius.enter}}};
}

}  // namespace

Constraint operator&&(Constraint left, Constraint right) {
  return joined(ConstraintNode::Kind::all_of, std::move(left), std::move(right));
}

Constraint operator||(Constraint left, Constraint right) {
  return joined(ConstraintNode::Kind::any_of, std::move(left), std::move(right));
}

Constraint operator!(Constraint operand) {
  operand.nodes.insert(operand.nodes.begin(), {.kind = ConstraintNode::Kind::negation, .key = 1});
  return operand;
}

Constraint where::everything() { return {}; }
Constraint where::self() { return {{{.kind = ConstraintNode::Kind::self}}}; }
Constraint where::owned() { return {{{.kind = ConstraintNode::Kind::owned}}}; }
Constraint where::entity(EntityId id) { return {{{.kind = ConstraintNode::Kind::entity, .key = id.value}}}; }

Constraint where::sphere(Distance radius, DVec3 offset) {
  return round_shape(ConstraintNode::Kind::sphere, true, Position::at(offset), radius);
}

Constraint where::sphere_at(Position centre, Distance radius) {
  return round_shape(ConstraintNode::Kind::sphere, false, centre, radius);
}

Constraint where::cylinder(Distance radius, DVec3 offset) {
  return round_shape(ConstraintNode::Kind::cylinder, true, Position::at(offset), radius);
}

Constraint where::cylinder_at(Position centre, Distance radius) {
  return round_shape(ConstraintNode::Kind::cylinder, false, centre, radius);
}

Constraint where::box(Vec3 half_sides, double margin, DVec3 offset) {
  return {{{.kind = ConstraintNode::Kind::box,
            .centre = Position::at(offset),
            .extent = half_sides,
            .margin = margin}}};
}

Constraint where::box_at(const Box& box, double margin) {
  DVec3 half_sides;
  DVec3 centre;
  for (int axis = 0; axis < 3; ++axis) {
    // An infinite box has no centre.
    const double low = std::clamp(box.min[axis], -2 * max_coordinate, 2 * max_coordinate);
    const double high = std::clamp(box.max[axis], -2 * max_coordinate, 2 * max_coordinate);
    centre[axis] = (high + low) / 2;
    // As a gateway subtracts, so that rounding leaves both edges inside.
    half_sides[axis] = std::max(high - centre[axis], centre[axis] - low);
  }
  Constraint constraint = where::box(half_sides, margin, centre);
  ConstraintNode& node = constraint.nodes.front();
  node.is_relative = false;
  if (DVec3{node.extent} != half_sides) node.value = encode(half_sides);
  return constraint;
}

Constraint where::cone(Distance range, float half_angle) { return cone(range, half_angle, {}); }

Constraint where::cone(Distance range, float half_angle, Vec3 direction) {
  Constraint constraint = round_shape(ConstraintNode::Kind::cone, true, {}, range);
  constraint.nodes.front().extent = direction;
  constraint.nodes.front().half_angle = half_angle;
  return constraint;
}

}  // namespace shardless
