#pragma once

#include <shardless/core/hash.hpp>
#include <shardless/core/position.hpp>
#include <shardless/detail/base/value_type.hpp>

namespace shardless {
namespace detail {

/// A constraint is a tree of these, each before its operands.
struct ConstraintNode {
  /// Saved worlds hold these numbers, so add only at the end.
  enum class Kind : std::uint8_t {
    everything,
    self,
    owned,
    entity,
    has,
    equals,
    same,
    referenced,
    sphere,
    cylinder,
    box,
    cone,
    all_of,
    any_of,
    negation,
  };

  Kind kind = Kind::everything;
  /// Whether `centre` is an offset from the avatar.
  bool is_relative = true;
  /// An entity id, the hash of a component's name, or a count of operands.
  std::uint64_t key = 0;
  std::uint64_t field = 0;
  /// Encoded: what a field is compared with, or the half sides of a box that `extent` would round.
  Bytes value{};
  Position centre{};
  /// Half of a box's sides, or a cone's direction unless that is the avatar's.
  Vec3 extent{};
  double radius = 0;
  /// How much farther an entity may be once it is in view.
  double margin = 0;
  float half_angle = 0;

  static void describe(auto& field) {
    field("kind", &ConstraintNode::kind);
    field("is_relative", &ConstraintNode::is_relative);
    field("key", &ConstraintNode::key);
    field("field", &ConstraintNode::field);
    field("value", &ConstraintNode::value);
    field("centre", &ConstraintNode::centre);
    field("extent", &ConstraintNode::extent);
    field("radius", &ConstraintNode::radius);
    field("margin", &ConstraintNode::margin);
    field("half_angle", &ConstraintNode::half_angle);
  }
};

template <class Component>
std::uint64_t name_hash() {
  return content_hash(type_name<Component>());
}

template <class Component, class Field>
ConstraintNode field_node(ConstraintNode::Kind kind, Field Component::* wanted) {
  ConstraintNode node{.kind = kind, .key = name_hash<Component>()};
  auto field = [&](std::string_view name, auto member, auto...) {
    if constexpr (std::is_same_v<decltype(member), Field Component::*>) {
      if (member == wanted) node.field = content_hash(name);
    }
  };
  Component::describe(field);
  return node;
}

}  // namespace detail

/// Picks entities. Make one with the functions in `where`, and combine them with `&&`, `||` and `!`.
struct [[nodiscard]] Constraint {
  std::vector<detail::ConstraintNode> nodes{{}};

  friend Constraint operator&&(Constraint left, Constraint right);
  friend Constraint operator||(Constraint left, Constraint right);
  friend Constraint operator!(Constraint operand);

  static void describe(auto& field) { field("nodes", &Constraint::nodes); }
};

/// An entity comes into view within `enter`, and stays until it is beyond `leave`.
struct Distance {
  Distance(double both) : enter(both), leave(both) {}  // NOLINT(google-explicit-constructor): sphere(50)
  Distance(double entering, double leaving) : enter(entering), leave(leaving) {}

  double enter;
  double leave;
};

/// A shape that is given no place lies around the client's avatar, and holds nothing while there is none.
/// Any size may be infinite.
namespace where {

Constraint everything();
Constraint self();
/// The entities whose `Avatar` or `Owner` is the client's user.
Constraint owned();
Constraint entity(EntityId id);

/// A disc in a 2D world.
Constraint sphere(Distance radius, DVec3 offset = {});
Constraint sphere_at(Position centre, Distance radius);
/// Upright, and of any height.
Constraint cylinder(Distance radius, DVec3 offset = {});
Constraint cylinder_at(Position centre, Distance radius);
/// An entity that is in view stays until it is `margin` outside.
Constraint box(Vec3 half_sides, double margin = 0, DVec3 offset = {});
Constraint box_at(const Box& box, double margin = 0);
/// Along the x axis of the avatar's `Orientation`. The angle is in radians, from the axis to the edge.
Constraint cone(Distance range, float half_angle);
Constraint cone(Distance range, float half_angle, Vec3 direction);

template <class Component>
Constraint has() {
  return {{{.kind = detail::ConstraintNode::Kind::has, .key = detail::name_hash<Component>()}}};
}

// The rest need the component in the protocol, if only as `server_only`.

/// For a field that is one number, id or string.
template <class Component, class Field>
Constraint equals(Field Component::* field, const std::type_identity_t<Field>& value) {
  Constraint constraint{{detail::field_node(detail::ConstraintNode::Kind::equals, field)}};
  constraint.nodes.front().value = encode(value);
  return constraint;
}

/// The field is as it is in the avatar: `same(&Team::id)`.
template <class Component, class Field>
Constraint same(Field Component::* field) {
  return {{detail::field_node(detail::ConstraintNode::Kind::same, field)}};
}

/// The entities whose ids are in this field of the avatar, which may be a list.
template <class Component, class Field>
Constraint referenced_by(Field Component::* field) {
  return {{detail::field_node(detail::ConstraintNode::Kind::referenced, field)}};
}

}  // namespace where

}  // namespace shardless
