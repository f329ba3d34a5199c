#pragma once

#include "ecs/rows.hpp"
#include "replication/attachment_chains.hpp"

namespace shardless::replication {

/// Those of `components` that only a gateway's own user needs, and only of an avatar.
ComponentSet personal_components(const ReplicationSchema& schema, const ComponentSet& components);

/// The user of the row's `Avatar`, or else of its `Owner`; and that of its `Owner` if it has both.
using Owners = std::pair<UserId, UserId>;
Owners owners_of(const ReplicationSchema& schema, const Rows& rows, std::uint32_t row);

/// Such an entity counts as in its own space, so that clients do not learn of the other spaces.
inline bool stands_for_space(const ComponentSet& components) {
  return components.has(space_component) && !components.has(position_component);
}
/// If not, entities with these components are in the open world.
inline bool may_be_in_space(const ComponentSet& components) {
  return components.has(in_space_component) || stands_for_space(components);
}
/// The space whose clients may see the row. One in the open world without a position is for all spaces.
EntityId space_of(const Rows& rows, std::uint32_t row);

/// A row, and a digest of what the gateway has of each of its cached components.
struct PublishedRow {
  std::uint32_t row = 0;
  /// Into the array of all digests.
  std::size_t digests = 0;
};

/// Those that the world sends. The entity cache itself counts a position's teleports.
inline std::span<const protocol::Leaf> published_leaves(const ReplicationSchema& schema, std::size_t wire) {
  const std::span leaves{schema.layout.components[wire].leaves};
  return wire == 0 ? leaves.first(protocol::teleports_leaf) : leaves;
}

/// Quantises some rows for an `EntityCache`, in batches. Each has their components, those that are
/// `included`, their count, and then these columns:
///
/// 1. Ids and first owners; second owners if they have both kinds.
/// 2. If `InSpace` is included, whether each space differs from that of the row before, and if so its id.
/// 3. Their `Teleports`, if they have those.
/// 4. For each included wire component, how many rows follow, which unless it is all, and each of its leaves.
///    Unless the rows `are_new`, it leaves out those that their digests show to be unchanged.
/// 5. The personal components that are included.
/// 6. Their `AttachmentChain`, if they are attached.
void write_entities(const ReplicationSchema& schema, const Rows& rows, std::span<const PublishedRow> which,
                    ComponentSet included, bool are_new, std::span<std::uint64_t> digests,
                    AttachmentChains& chains, ByteWriter& out);

}  // namespace shardless::replication
