#pragma once

#include "persistence/snapshot/format.hpp"
#include "persistence/storage/storage.hpp"

#include <shardless/world/run_options.hpp>

/// The details of those orders that concern more than a running world. Both ends have the same build.
namespace shardless::cluster {

/// Those options that all workers must share. Threads, SIMD and the tracer are each process's own.
struct StartOrder {
  std::uint64_t seed = 0;
  std::uint64_t start_tick = 0;
  OnFault on_fault = OnFault::stop;
  int cells = 0;
  std::size_t split_above = 0;
  double min_cell_size = 0;
  std::uint64_t shuffle = 0;

  static StartOrder of(const RunOptions& run) {
    return {run.seed,        run.start_tick,    run.on_fault, run.cells,
            run.split_above, run.min_cell_size, run.shuffle};
  }
  RunOptions with(const RunOptions& own) const {
    return {.seed = seed,
            .start_tick = start_tick,
            .on_fault = on_fault,
            .threads = own.threads,
            .cells = cells,
            .simd = own.simd,
            .split_above = split_above,
            .min_cell_size = min_cell_size,
            .shuffle = shuffle,
            .tracer = own.tracer};
  }

  static void describe(auto& field) {
    field("seed", &StartOrder::seed);
    field("start_tick", &StartOrder::start_tick);
    field("on_fault", &StartOrder::on_fault);
    field("cells", &StartOrder::cells);
    field("split_above", &StartOrder::split_above);
    field("min_cell_size", &StartOrder::min_cell_size);
    field("shuffle", &StartOrder::shuffle);
  }
};

/// The reply says what is wrong, or is empty. The start that follows takes what was read.
struct RestoreOrder {
  persistence::SnapshotId snapshot = 0;
  persistence::Manifest manifest{};
  bool allow_changed_assets = false;

  static void describe(auto& field) {
    field("snapshot", &RestoreOrder::snapshot);
    field("manifest", &RestoreOrder::manifest);
    field("allow_changed_assets", &RestoreOrder::allow_changed_assets);
  }
};

/// From a worker to the first, once it has been told the snapshot's id. It ends with one that is no block.
struct PartMessage {
  /// For a storage that only the first worker has open: a key and a sealed block.
  std::optional<std::pair<std::uint64_t, Bytes>> block{};
  persistence::Manifest manifest{};
  /// Why it failed, if it did.
  std::string problem{};

  static void describe(auto& field) {
    field("block", &PartMessage::block);
    field("manifest", &PartMessage::manifest);
    field("problem", &PartMessage::problem);
  }
};

}  // namespace shardless::cluster
