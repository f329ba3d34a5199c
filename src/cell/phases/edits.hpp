#pragma once

#include "base/fields/field_path.hpp"
#include "cell/cell_data.hpp"

#include <shardless/sim/edit.hpp>

namespace shardless {

struct FieldEdit {
  TypeIndex component;
  FieldPath path;
  Bytes value;

  /// The component with that field set. Throws `InputError` if it lacks the field, or would not be valid.
  Column applied_to(const Plan& plan, std::span<const std::byte> encoded) const;
};

/// An input that changes one entity, decoded and checked.
struct Edit {
  edit::detail::Kind kind;
  EntityId entity;
  /// One row.
  Rows values;
  std::optional<FieldEdit> field{};
};

/// A service has finished a call, or given it up.
struct CallEnd {
  std::uint64_t key;
  bool given_up;
};

/// One tick's inputs, decoded and checked.
struct TickInputs {
  std::vector<Edit> edits;
  MessageBuffers messages;
  std::vector<CallEnd> calls_ended;
  /// One for each reply that is too late, and that nothing reads as `Unclaimed`.
  std::vector<ChannelIndex> dropped;
};

/// Which input of the world's life one is.
struct InputPlace {
  std::uint64_t seed;
  std::uint64_t tick;
  std::uint64_t sender;
  std::uint32_t sequence;
};

/// Returns the id of the entity that the input spawns, if any. Throws `InputError` for bytes that are no
/// valid input of this game, and then adds nothing.
EntityId decode_input(const Plan& plan, std::span<const std::byte> bytes, const InputPlace& place,
                      TickInputs& into);

/// A spawn always applies; any other edit only if its entity is in this cell.
void apply_edit(CellData& cell, const Edit& edit);

}  // namespace shardless
