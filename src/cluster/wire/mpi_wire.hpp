#pragma once

#include "cluster/wire/wire.hpp"

namespace shardless::cluster {

/// A wire between the processes that `mpirun` started. A rank is a worker's index.
///
/// The thread that opened it destroys it. That waits until every rank does so, takes in what is still under
/// way and finalises MPI. A rank that gets there before `finish` hangs up the others' wires, so none waits
/// for ever.
class MpiWire : public Wire {
 public:
  /// MPI promises tags up to 32,767, and the wire needs two.
  static constexpr Lane last_lane = 32'765;

  /// On rank 0, once. Hangs up every other rank's wire.
  virtual void finish(const Bytes& outcome) = 0;
  /// On the other ranks. Throws `Interrupted` if rank 0 leaves without `finish`.
  virtual Bytes await_finish() = 0;
  /// Ends every rank at once, and `mpirun` with this exit code.
  [[noreturn]] virtual void abort(int code) = 0;
};

/// At most once in a process. Throws `InputError` in a build without MPI.
std::unique_ptr<MpiWire> open_mpi();

}  // namespace shardless::cluster
