#pragma once

#include <shardless/app/program.hpp>

#include "inspector/inspector_state.hpp"
#include "inspector/monitoring/trace_file.hpp"
#include "inspector/monitoring/watchdog.hpp"
#include "server/flags/engine_flags.hpp"
#include "server/gateways/gateway_runner.hpp"
#include "server/report/report.hpp"
#include "server/stop_signals.hpp"

namespace shardless::server {

/// One call of `run()`, once its flags are read. In a cluster it outlasts many runners.
class RunContext {
 public:
  /// `is_launched`: whether `--workers` has started this process. It opens the HTTP port, if that is this
  /// process's part.
  RunContext(const detail::ProgramDefinition& its_program, const Game& its_game, const EngineFlags& its_flags,
             bool is_launched);

  /// Logs its addresses, unless that has been done.
  void announce_http_endpoint();
  /// With the tracer.
  RunOptions run_options();
  /// Listens for clients as the flags say.
  std::unique_ptr<server::GatewayRunner> open_gateway_runner();
  /// Has the HTTP port relay the inspector's requests to this cluster. Null if there is no such port.
  std::unique_ptr<inspector::HttpHandler::ClusterConnection> connect_inspector(nats::Broker& broker,
                                                                               const std::string& world);

  const detail::ProgramDefinition& program;
  const Game& game;
  const EngineFlags& flags;
  const StopSignals stop{flags.cluster.on_mpi()};
  Progress progress;
  Log log;
  RunTotals totals;
  inspector::InspectorState inspector_state;

 private:
  std::optional<inspector::TraceFile> trace_;
  std::optional<server::HttpEndpoint> http_endpoint_;
  std::optional<inspector::Watchdog> watchdog_;
};

/// The number in one of the variables that Open MPI sets, or 0.
int mpirun_number(const char* variable);

}  // namespace shardless::server
