#pragma once

#include "ecs/rows.hpp"
#include "gateway/catalogue.hpp"

namespace shardless::gateway {

/// Those of `components` that only a gateway's own user needs, and only of an avatar.
ComponentSet personal_components(const Catalogue& catalogue, const ComponentSet& components);

/// Quantises some rows for a `Mirror`: their components, those that are `included`, their count and their
/// ids. Then for each its owner, the leaves of what is included, and the personal components that are.
void write_entities(const Catalogue& catalogue, const Rows& rows, RowList which, ComponentSet included,
                    ByteWriter& out);

/// The user of the row's `Avatar`, or else of its `Owner`.
UserId owner_of(const Catalogue& catalogue, const Rows& rows, std::uint32_t row);

}  // namespace shardless::gateway
