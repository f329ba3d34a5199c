#pragma once

#include "gateway/interest/tiling_key.hpp"
#include "replication/replication_schema.hpp"

namespace shardless::gateway {

using protocol::PartMask;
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
    /// Whether a disc through its tip is smaller than one around it.
    bool is_narrow_cone() const { return kind == NodeKind::cone && cosine > 0.5; }
    /// Of the disc that a search goes by, with the margin.
    double search_radius() const;
  };

  struct Watch {
    PartMask parts = 0;
    /// In frames.
    std::uint32_t period = 1;
    float weight = 1;
    std::uint32_t nearest = 0;
    /// Whether it is just a sphere around the avatar.
    bool is_band = false;
    bool has_margins = false;
    std::vector<Node> nodes{};
    /// Nodes whose entities can be listed without trying all. Together they hold all that it matches.
    std::vector<Node> sources{};

    /// Whether its nearest must be remembered. If not, they are those within a radius.
    bool lists_nearest() const { return nearest != 0 && (period > 1 || has_margins); }
  };

  struct Source {
    /// For the avatar and for what is always relevant.
    static constexpr std::uint32_t no_watch = UINT32_MAX;

    Node node;
    std::uint32_t watch = no_watch;
  };

  /// All that some bands ask for at one rate: squared distances above `inner`, up to `outer`.
  struct Ring {
    double inner = -1;
    double outer = -1;
    PartMask parts = 0;
    float weight = 1;
  };

  /// The sources of one period that are searched in one tiling. What an entity is sent at that period is
  /// held by the first scan with a source that matches it.
  struct Scan {
    TilingKey tiling;
    std::vector<Source> sources{};
    /// One bit for each watch of its period.
    std::uint64_t watches = 0;
    std::uint32_t first_of_period = 0;
    unsigned slower_rates = 0;
    /// Whether none of its sources is a watch's.
    bool is_implicit = true;
    /// Whether it holds all that the watches of its period ask for.
    bool is_sole = false;
    /// Whether an earlier one holds all that it could.
    bool is_idle = false;
    std::optional<Ring> ring{};
  };

  /// Throws `InputError`.
  CompiledInterest(const ReplicationSchema& schema, const Interest& interest);

  /// The quickest first, and of those the weightiest.
  std::vector<Watch> watches;
  /// The quickest first.
  std::vector<Scan> scans;
  /// One node for each field whose references it follows.
  std::vector<Node> referenced;
  bool has_nearest = false;
  bool has_margins = false;

 private:
  void list_scans(const ReplicationSchema& schema);
  void divide_into_scans(const ReplicationSchema& schema);
};

}  // namespace shardless::gateway
