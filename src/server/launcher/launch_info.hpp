#pragma once

#include "base/process/this_process.hpp"
#include "cluster/membership/control_messages.hpp"
#include "server/flags/engine_flags.hpp"

namespace shardless::server {

/// What `--workers` tells each process that it starts, which also gets its own flags. It travels in the
/// environment, since a command line would show the address's secret to every user of the machine.
struct LaunchInfo {
  std::string address{};
  /// See `NodeOptions`.
  std::uint64_t launcher = 0;
  std::uint64_t after_epoch = 0;
  bool started = false;
  /// As the last coordinator has left it.
  bool paused = false;
  cluster::Autoscaler autoscaler{};
  std::size_t expected_workers = 0;
  int threads = 0;
  /// Counts from 1. 0: a worker.
  int gateway = 0;

  /// Takes it out of this process's environment.
  static std::optional<LaunchInfo> inherited();
  /// `NAME=value`.
  std::string environment_entry() const;
  /// Makes the launcher's flags those of a worker.
  void adjust(EngineFlags& flags) const;
};

}  // namespace shardless::server
