#pragma once

#include "cell/cell_data.hpp"

#include <absl/container/flat_hash_set.h>

/// What one cell does so that entities are only in spaces that are open. The world decides which those are.
namespace shardless {

/// Null if the rows lack `InSpace`.
inline const InSpace* spaces_of(const Rows& rows) {
  const Column* column = rows.find(in_space_component);
  return column != nullptr ? column->as<InSpace>().data() : nullptr;
}

/// Inserts what systems have spawned, and notes in `spawned_into` the spaces that it is in.
void insert_spawned(CellData& cell, Rows& rows);

/// Despawns all that is in the `closed` spaces. Whatever is in an `unknown` one is set aside, as a fault.
/// That `is_fatal` while a world starts or is restored.
void clear_spaces(CellData& cell, const absl::flat_hash_set<EntityId>& closed,
                  const absl::flat_hash_set<EntityId>& unknown, bool is_fatal);

}  // namespace shardless
