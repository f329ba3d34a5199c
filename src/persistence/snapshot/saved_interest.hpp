#pragma once

#include "persistence/snapshot/conversion.hpp"
#include "persistence/snapshot/migrations.hpp"

namespace shardless::persistence {

/// A saved `Interest` or `Constraint` names components and fields by the hashes of their names, and holds the
/// values that it compares them with. This takes those through the game's migrations. It knows the two types
/// by their fields, since the gateway is a part above this one.
class InterestMigration {
 public:
  /// Both must outlive it.
  InterestMigration(const Plan& plan, const Manifest& manifest);

  /// Whether values of this shape may need rewriting.
  static bool affects(const Shape& shape);
  /// Copies one value. What it says about a component or field that is gone then holds for no entity.
  void rewrite(const Shape& shape, ByteReader& in, ByteWriter& out) const;

 private:
  struct Field {
    MatchedPath path;
    Shape now;
    /// None if no entity had the component.
    std::optional<Shape> stored;
  };
  /// By the hashes of the names that were saved. None is what the game has dropped.
  using Fields = std::map<std::uint64_t, std::optional<Field>>;
  struct Component {
    std::uint64_t name = 0;
    Fields fields;
  };

  Fields match_saved_fields(const Shape& stored, const Shape& now, const MatchedPath& type) const;
  Fields match_unsaved_fields(const Shape& now, const MatchedPath& type) const;
  Bytes converted(const Field& field, const Bytes& value) const;
  void rewrite_node(const Shape& shape, ByteReader& in, ByteWriter& out) const;
  /// Returns false if all the components that it is for are gone.
  bool rewrite_watch(const Shape& shape, ByteReader& in, ByteWriter& out) const;
  void rewrite_watches(const Shape& list, ByteReader& in, ByteWriter& out) const;

  const Plan* plan_;
  const Manifest* manifest_;
  std::map<std::uint64_t, std::optional<Component>> components_;
};

}  // namespace shardless::persistence
