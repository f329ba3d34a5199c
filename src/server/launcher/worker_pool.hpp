#pragma once

#include <list>

#include "base/process/child_process.hpp"
#include "cluster/membership/observer.hpp"
#include "server/launcher/launch_info.hpp"
#include "server/log.hpp"

namespace shardless::server {

/// Whether a child's status says that it has left on request. A signal to stop kills it until it is set up.
bool has_left_on_request(int status);

/// The worker processes that `--workers` has started.
class WorkerPool {
 public:
  /// How those have ended that were not asked to.
  struct Exits {
    int drained = 0;
    int failed = 0;
    /// It has said why, and so would any other.
    bool refused = false;
  };

  /// The first word of `command` is replaced.
  WorkerPool(std::vector<std::string> command, Log& log);

  const std::vector<std::string>& command() const { return command_; }
  bool empty() const { return children_.empty(); }
  /// Starts some, or asks some to leave, until this many stay. The coordinator is asked only once it is the
  /// last, so that it knows whether the run ends with it.
  void resize(int count, const LaunchInfo& launch, std::string_view coordinator = {});
  /// Those that have been told to leave by somebody else no longer count as staying.
  void note_departures(const cluster::Observer::View& view);
  Exits reap();
  /// Kills those that have been silent for twice so long while others were heard, since they may hold the
  /// world's file.
  void kill_silent(const cluster::Observer::View& view, Duration limit);
  /// Kills those that have not ended by then.
  void end(Duration limit);

 private:
  struct Child {
    std::unique_ptr<ChildProcess> process;
    std::string label;
    bool dismissed = false;
    /// Whoever has asked it to. Another signal would kill it.
    bool is_leaving = false;
    std::optional<Instant> silent_since{};
  };

  std::vector<std::string> command_;
  Log* log_;
  std::list<Child> children_;
};

}  // namespace shardless::server
