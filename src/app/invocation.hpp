#pragma once

#include <shardless/app/program.hpp>

#include "app/engine_flags.hpp"
#include "app/report.hpp"
#include "app/stop_signals.hpp"
#include "inspect/office.hpp"
#include "inspect/trace_file.hpp"
#include "inspect/watchdog.hpp"
#include "node/station.hpp"

namespace shardless::app {

/// One call of `run()`, once its flags are read. In a cluster it outlasts many runners.
class Invocation {
 public:
  /// `is_launched`: whether `--workers` has started this process. It opens the HTTP port, if that is this
  /// process's part.
  Invocation(const detail::ProgramDefinition& its_program, const Game& its_game, const EngineFlags& its_flags,
             bool is_launched);

  /// Logs its addresses, unless that has been done.
  void announce_portal();
  /// With the tracer.
  RunOptions run_options();
  /// Listens for clients as the flags say.
  std::unique_ptr<node::Station> open_station();
  /// Has the HTTP port ask this cluster. Null if there is no such port.
  std::unique_ptr<inspect::Front::Uplink> uplink(net::Broker& broker, const std::string& world);

  const detail::ProgramDefinition& program;
  const Game& game;
  const EngineFlags& flags;
  const StopSignals stop{flags.cluster.on_mpi()};
  Progress progress;
  Log log;
  Totals totals;
  inspect::Office office;

 private:
  std::optional<inspect::TraceFile> trace_;
  std::optional<node::Portal> portal_;
  std::optional<inspect::Watchdog> watchdog_;
};

/// The number in one of the variables that Open MPI sets, or 0.
int mpirun_number(const char* variable);

}  // namespace shardless::app
