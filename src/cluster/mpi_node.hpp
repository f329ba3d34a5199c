#pragma once

#include "cluster/coordinator/coordinator.hpp"
#include "cluster/membership/fingerprint.hpp"
#include "cluster/wire/mpi_wire.hpp"

namespace shardless::cluster {

struct MpiOptions {
  Fingerprint fingerprint{};
  /// Only the threads and the SIMD count. Rank 0 decides the rest.
  RunOptions run{};
  double tick_seconds = 1;
  /// Only rank 0's counts.
  std::function<bool()> stop_requested = [] { return false; };
};

/// Runs one rank's share of a world, and returns how the run has ended. It throws for a failure of this rank
/// alone, after which the caller must abort them all.
Outcome run_mpi_node(const Game& game, const MpiOptions& options, MpiWire& wire, const CoordinatorLoop& loop);

}  // namespace shardless::cluster
