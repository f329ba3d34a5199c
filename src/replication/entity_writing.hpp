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

/// A row's mask has a bit for so many of the included components. Any further ones are always sent.
inline constexpr std::size_t masked_components = 64;

/// Quantises some rows for an `EntityCache`: their components, those that are `included`, their count and
/// their ids. Then for each its owners, its space, its count of teleports, a mask of the included that
/// follow, their leaves, its `AttachmentChain`, and the personal components that are included. The second
/// owner, the count and the chain are there only if the row has the components for them. The space is there
/// only if `InSpace` is included: whether it differs from that of the row before, and if so its id. Unless
/// the rows `are_new`, it leaves out what their digests show to be unchanged.
void write_entities(const ReplicationSchema& schema, const Rows& rows, std::span<const PublishedRow> which,
                    ComponentSet included, bool are_new, std::span<std::uint64_t> digests,
                    AttachmentChains& chains, ByteWriter& out);

}  // namespace shardless::replication
