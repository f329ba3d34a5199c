#pragma once

#include "gateway/tracked_value.hpp"
#include "replication/replication_schema.hpp"

namespace shardless::gateway {

using replication::ReplicationSchema;

using NodeKind = detail::ConstraintNode::Kind;

/// An `Interest`, checked and resolved. Any number of clients can share one.
struct CompiledInterest {
  struct Node {
    NodeKind kind = NodeKind::everything;
    bool is_relative = true;
    /// With its operands.
    std::uint32_t size = 1;
    /// For `has` it is the game's, and else the wire's.
    std::uint32_t component = 0;
    /// The leaves of the field.
    std::uint32_t leaf = 0;
    std::uint32_t leaves = 0;
    /// An entity id, or a leaf's value.
    std::uint64_t value = 0;
    /// The leaf's value for -0, if it is an unpacked float.
    std::uint64_t negative_zero = 0;
    Position centre{};
    DVec3 extent{};
    double radius = 0;
    double margin = 0;
    double half_angle = 0;
    double cosine = 0;

    /// Equal numbers give the same.
    std::uint64_t compared(std::uint64_t word) const { return word == negative_zero ? 0 : word; }
    bool is_shape() const { return kind >= NodeKind::sphere && kind <= NodeKind::cone; }
    /// Of the disc around its centre that holds it, without the margin.
    double outer_radius() const { return kind == NodeKind::box ? std::hypot(extent.x, extent.y) : radius; }
  };

  /// A node whose entities can be listed without trying all. It is never an operator.
  struct CandidateSource {
    Node node;
    // Set for each frame by whoever makes the lists.
    mutable std::uint32_t due_list = 0;
    mutable std::uint32_t urgent_list = 0;
    mutable std::uint32_t full_list = 0;
  };

  struct Watch {
    PartMask parts = 0;
    /// In frames.
    std::uint32_t period = 1;
    float weight = 1;
    std::uint32_t nearest = 0;
    /// Whether it is just a sphere around the avatar, whose radius is squared here: to enter, and to stay.
    bool is_band = false;
    std::array<double, 2> squared_radius{};
    std::vector<Node> nodes{};
    /// Together they hold all that it matches.
    std::vector<CandidateSource> sources{};
  };

  /// The squared distances at which an entity in view comes at one rate: above `inner`, up to `outer`.
  struct Ring {
    double inner = -1;
    double outer = -1;
    PartMask parts = 0;
  };

  /// Throws `InputError`.
  CompiledInterest(const ReplicationSchema& schema, const Interest& interest);

  /// It is empty unless `is_rings`.
  Ring ring_of(std::uint32_t period) const;

  /// The quickest first, and of those the weightiest.
  std::vector<Watch> watches;
  /// The wire component and leaf of each field that it compares.
  std::vector<std::pair<std::uint32_t, std::uint32_t>> compared;
  /// One node for each field whose references it follows.
  std::vector<Node> referenced;
  /// Whether the watches are bands of the same parts, each wider than the one before. Counting those that an
  /// entity is beyond then finds its own.
  bool is_rings = true;
  bool has_nearest = false;
  mutable FrameNumber listed_in = 0;
  mutable FrameNumber fully_listed_in = 0;
};

}  // namespace shardless::gateway
