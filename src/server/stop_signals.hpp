#pragma once

#include <csignal>
#include <map>

#include "server/steady_clock.hpp"

namespace shardless::server {

/// While it lives, the first SIGINT or SIGTERM only asks for a stop, and the second kills the process.
/// A hang-up and the soft limit on CPU time ask for one too.
class StopSignals {
 public:
  /// mpirun kills its ranks a second after it is sent either. It passes SIGUSR1 on, so there that counts too.
  explicit StopSignals(bool under_mpirun);
  StopSignals(const StopSignals&) = delete;
  StopSignals& operator=(const StopSignals&) = delete;
  ~StopSignals();

  bool received() const;
  static bool ran_out_of_cpu_time();

 private:
  /// By signal.
  std::map<int, struct sigaction> previous_;
};

}  // namespace shardless::server
