#pragma once

#include "cell/cell_data.hpp"
#include "cell/faults/fault_report.hpp"

/// The base layer's cells hold every entity whole. Another layer runs on copies, in cells of its own, and
/// what it does to an entity comes back as messages, which find the entity wherever it has gone meanwhile.
namespace shardless {

/// Part of what one run of a layer reads.
struct LayerInput {
  std::vector<Rows> entities;
  MessageBuffers messages;

  /// Leaves `other` empty.
  void absorb(LayerInput& other);
};

/// Part of what one run of a layer did.
struct LayerOutput {
  /// On the `layer_change` channels of their components.
  MessageBuffers changes;
  std::vector<Rows> spawns;
  Outbox outbox;
  std::vector<Failure> failures;
  /// In place of the failures and the outbox's counts, if the run comes from a snapshot.
  FaultReport restored;

  /// Leaves `other` empty.
  void absorb(LayerOutput& other);
};

/// From a base cell at the start of a tick, once its mail is delivered. `layer` counts from zero.
LayerInput copy_for_layer(CellData& cell, std::size_t layer);

/// From a layer's cell, in place of the commit.
LayerOutput take_output(CellData& cell);

}  // namespace shardless
