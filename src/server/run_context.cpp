#include "server/run_context.hpp"

#include <absl/strings/numbers.h>

#include "base/process/this_process.hpp"

namespace shardless::server {
namespace {

std::string name_in_log(const std::string& program, const ClusterFlags& flags) {
  return flags.in_cluster() ? program + " " + label_of_this_process() : program;
}

Progress::Mode progress_mode(const EngineFlags& flags) {
  return flags.log_format == LogFormat::json ? Progress::Mode::off : flags.progress;
}

/// One process of those that share a command line has the port, and a worker leaves the usual one to
/// gateways.
bool has_http_endpoint(const EngineFlags& flags, bool has_clients, bool is_launched) {
  const ClusterFlags& cluster = flags.cluster;
  if (!flags.runs_in_real_time()) return false;
  if (cluster.on_mpi()) return mpirun_number("OMPI_COMM_WORLD_RANK") == 0;
  if (cluster.is_gateway || !cluster.in_cluster()) return true;
  if (cluster.workers && has_clients && flags.gateway.gateways > 0) return false;
  return !is_launched && (!has_clients || flags.gateway.has_http_port);
}

}  // namespace

RunContext::RunContext(const detail::ProgramDefinition& its_program, const Game& its_game,
                       const EngineFlags& its_flags, bool is_launched)
    : program(its_program),
      game(its_game),
      flags(its_flags),
      progress(progress_mode(flags), flags.ticks),
      log(name_in_log(program.name, flags.cluster), flags.log_format, progress) {
  inspector_state.paused = flags.paused;
  if (flags.runs_in_real_time())
    watchdog_.emplace(game.definition().world.tick_hz, [this](std::string_view text) { log.warn(text); });
  const bool has_clients = serves_clients(flags, game);
  if (flags.runs_in_real_time() && !has_clients) flags.gateway.listen.check();
  if (!flags.trace.empty()) {
    const bool is_first_here =
        flags.cluster.on_mpi() ? mpirun_number("OMPI_COMM_WORLD_LOCAL_RANK") == 0 : !is_launched;
    trace_.emplace(flags.trace, is_first_here, name_in_log(program.name, flags.cluster),
                   [this](std::string_view text) { log.warn(text); });
  }
  if (!has_http_endpoint(flags, has_clients, is_launched)) return;
  server::ListenOptions listen = flags.gateway.listen;
  listen.allows_other_port = !has_clients && !flags.gateway.has_http_port;
  http_endpoint_.emplace(listen, inspector_state.request_queue, program.web_files);
}

void RunContext::announce_http_endpoint() {
  if (!http_endpoint_) return;
  for (const std::string& notice : http_endpoint_->take_notices()) log.info(notice);
}

RunOptions RunContext::run_options() {
  RunOptions options = flags.run;
  if (trace_) options.tracer = &*trace_;
  return options;
}

std::unique_ptr<server::GatewayRunner> RunContext::open_gateway_runner() {
  const int threads = flags.run.threads;
  auto gateway_runner = std::make_unique<server::GatewayRunner>(
      game, flags.gateway.listen, http_endpoint_.value(), threads != 0 ? threads : Executor::cores(),
      [this](std::string_view text) { log.info(text); }, [this](std::string_view text) { log.warn(text); });
  announce_http_endpoint();
  return gateway_runner;
}

std::unique_ptr<inspector::HttpHandler::ClusterConnection> RunContext::connect_inspector(
    nats::Broker& broker, const std::string& world) {
  if (!http_endpoint_) return nullptr;
  if (!flags.cluster.is_gateway) announce_http_endpoint();
  return std::make_unique<inspector::HttpHandler::ClusterConnection>(
      http_endpoint_->handler(), broker, world, from_seconds(flags.cluster.lease_seconds));
}

int mpirun_number(const char* variable) {
  const char* const text = std::getenv(variable);
  int number = 0;
  return text != nullptr && absl::SimpleAtoi(text, &number) ? number : 0;
}

}  // namespace shardless::server
