#pragma once

#include "sim/cell_data.hpp"

#include <shardless/sim/edit.hpp>

namespace shardless {

/// An input that changes one entity, decoded and checked.
struct Edit {
  edit::detail::Kind kind;
  EntityId entity;
  /// One row.
  Rows values;
};

/// One tick's inputs, decoded and checked.
struct TickInputs {
  std::vector<Edit> edits;
  Mailbag messages;
};

bool is_message(std::span<const std::byte> input);

/// These throw `InputError` for bytes that are no valid input of this game, and then add nothing.
void decode_message(const Plan& plan, std::span<const std::byte> bytes, Envelope envelope, Mailbag& into);
Edit decode_edit(const Plan& plan, std::span<const std::byte> bytes, EntityId id_if_spawned);

/// A spawn always applies; any other edit only if its entity is in this cell.
void apply_edit(CellData& cell, const Edit& edit);

}  // namespace shardless
