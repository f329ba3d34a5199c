#pragma once

#include "base/process/child_process.hpp"
#include "base/system/clock.hpp"
#include "server/launcher/launch_info.hpp"
#include "server/log.hpp"

namespace shardless::server {

/// The gateway processes that `--workers` has started.
class GatewayPool {
 public:
  GatewayPool(int count, Log& log) : log_(&log), children_(count) {}
  GatewayPool(const GatewayPool&) = delete;
  GatewayPool& operator=(const GatewayPool&) = delete;
  /// Gives them a moment to say goodbye to their clients.
  ~GatewayPool();

  /// Returns whether any has left of its own accord, as they do when the run ends. Throws if one cannot
  /// start.
  bool reap();
  /// Starts those that do not run.
  void start_missing(const std::vector<std::string>& command, LaunchInfo launch);

 private:
  struct Child {
    std::unique_ptr<ChildProcess> process;
    Instant started;
    int early_deaths = 0;
  };

  Log* log_;
  std::vector<Child> children_;
};

}  // namespace shardless::server
