#include "server/launcher/launch_info.hpp"

#include <fmt/format.h>

#include <sstream>

namespace shardless::server {
namespace {

constexpr const char* launch_variable = "SHARDLESS_LAUNCH";

}  // namespace

std::optional<LaunchInfo> LaunchInfo::inherited() {
  // NOLINTBEGIN(concurrency-mt-unsafe): the engine has no thread yet
  const char* value = std::getenv(launch_variable);
  if (value == nullptr) return std::nullopt;
  std::istringstream in{value};
  unsetenv(launch_variable);
  // NOLINTEND(concurrency-mt-unsafe)
  LaunchInfo launch;
  in >> launch.launcher >> launch.after_epoch >> launch.started >> launch.paused >> launch.autoscaler.id >>
      launch.autoscaler.worker_limit >> launch.expected_workers >> launch.threads >> launch.gateway >>
      std::ws;
  if (!std::getline(in, launch.address))
    throw InputError{fmt::format("{} is set, but not by --workers; unset it", launch_variable)};
  return launch;
}

std::string LaunchInfo::environment_entry() const {
  return fmt::format("{}={} {} {:d} {:d} {} {} {} {} {} {}", launch_variable, launcher, after_epoch, started,
                     paused, autoscaler.id, autoscaler.worker_limit, expected_workers, threads, gateway,
                     address);
}

void LaunchInfo::adjust(EngineFlags& flags) const {
  flags.cluster.on_private_server = flags.cluster.address.empty();
  if (flags.cluster.on_private_server && flags.keep.file.empty()) {
    // Nobody will want this history once the run is over.
    flags.keep.snapshots = 1;
    flags.keep.hours = 0;
  }
  flags.cluster.address = address;
  flags.cluster.workers.reset();
  flags.cluster.expected_workers = expected_workers;
  flags.run.threads = threads;
  flags.paused = paused;
  flags.report.clear();
  if (gateway == 0) return;
  flags.cluster.is_gateway = true;
  flags.cluster.layer.clear();
  for (std::uint16_t* port : {&flags.gateway.listen.port, &flags.gateway.listen.http_port}) {
    if (*port != 0) *port += gateway - 1;
  }
  if (auto inspector = flags.gateway.listen.own_inspector_address(); inspector && inspector->port != 0) {
    inspector->port += gateway - 1;
    flags.gateway.listen.inspector_address = inspector->text();
  }
}

}  // namespace shardless::server
