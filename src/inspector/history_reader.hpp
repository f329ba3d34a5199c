#pragma once

#include "inspector/request.hpp"

#include <shardless/storage/replay.hpp>

#include <atomic>
#include <condition_variable>
#include <list>
#include <thread>

namespace shardless::inspector {

/// Answers requests about a kept world's past, from a replay on a thread of its own.
class HistoryReader {
 public:
  HistoryReader(const Game& game, std::string location, ReplayOptions options);

  /// The last tick that the location is known to hold.
  void set_last_tick(std::uint64_t tick);
  /// A request about a tick up to `latest` waits until the location holds that.
  void submit(PendingRequest pending, std::uint64_t latest);

 private:
  static constexpr std::size_t max_waiting = 64;

  struct Job {
    Job(PendingRequest submitted, std::optional<std::uint64_t> at, std::string by)
        : pending(std::move(submitted)), tick(at), viewer(std::move(by)) {}

    PendingRequest pending;
    /// None for the history.
    std::optional<std::uint64_t> tick;
    /// Whoever names itself so looks at one tick at a time. It may be empty.
    std::string viewer;
    /// Whether its viewer has since asked for another tick.
    std::atomic<bool> is_abandoned = false;
  };

  void work(const std::stop_token& stop);
  std::string run_job(const Job& job, const std::stop_token& stop);
  std::string history(const ApiRequest& request) const;
  /// If anyone waits for it. A long replay would otherwise hold up every page's timeline.
  void reply_to_history();
  /// The ticks of those that this build can replay from, in order.
  std::vector<std::uint64_t> snapshots() const;
  void start_before(std::uint64_t tick);

  const Game* game_;
  std::string location_;
  ReplayOptions options_;
  std::optional<Replay> replay_;
  std::mutex mutex_;
  std::condition_variable_any submitted_;
  std::atomic<std::uint64_t> last_tick_ = 0;
  std::list<Job> waiting_;
  /// The one that is being answered, if any.
  std::list<Job> running_;
  /// Last, so that it ends before what it works on goes.
  std::jthread thread_;
};

}  // namespace shardless::inspector
