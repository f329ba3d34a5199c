#pragma once

#include <shardless/world/frame.hpp>

#include "base/rate_limit.hpp"
#include "server/log.hpp"

#include <set>

namespace shardless::server {

/// Logs the faults and the dropped messages of a world, without flooding the log when every entity has one.
class FaultLog {
 public:
  explicit FaultLog(Log& log) : log_(&log) {}

  /// Takes every frame, with faults or without.
  void add(const Frame& frame);
  /// Says how many faults were left out, if any were.
  void flush();

 private:
  Log* log_;
  RateLimit limit_{10, std::chrono::seconds{10}};
  std::uint64_t left_out_ = 0;
  std::set<std::string> failed_systems_;
  std::set<std::string> dropped_types_;
};

}  // namespace shardless::server
