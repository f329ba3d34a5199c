#pragma once

#include "inspect/request.hpp"

#include <shardless/storage/replay.hpp>

#include <condition_variable>
#include <list>
#include <thread>

namespace shardless::inspect {

/// Answers questions about a kept world's past, from a replay on a thread of its own.
class Archive {
 public:
  Archive(const Game& game, std::string location, ReplayOptions options);

  /// `last_tick` is the last that the location is known to hold.
  void ask(Request request, std::uint64_t last_tick);

 private:
  static constexpr std::size_t max_waiting = 64;

  void work(const std::stop_token& stop);
  std::string answer(const Request& request, std::uint64_t last_tick, const std::stop_token& stop);
  /// The ticks of those that this build can replay from, in order.
  std::vector<std::uint64_t> snapshots() const;
  void start_before(std::uint64_t tick);

  const Game* game_;
  std::string location_;
  ReplayOptions options_;
  std::optional<Replay> replay_;
  std::mutex mutex_;
  std::condition_variable_any asked_;
  std::list<std::pair<Request, std::uint64_t>> waiting_;
  /// Last, so that it ends before what it works on goes.
  std::jthread thread_;
};

}  // namespace shardless::inspect
