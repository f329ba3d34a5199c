#pragma once

#include "gateway/lobby.hpp"

namespace shardless::gateway {

/// Counts and logs what a gateway leaves out of what its clients are sent.
class Omissions {
 public:
  Omissions(const Mirror& mirror, const Logger& log) : mirror_(&mirror), log_(&log) {}

  void note_interest(EntityId avatar, std::string_view problem);
  /// Both are for the end of a beat, before the mirror settles.
  void note_mirror();
  void note(Workbench& bench);

  /// As `GatewayStatistics::not_sent`.
  const std::map<std::string, std::uint64_t>& counts() const { return counts_; }

 private:
  /// Returns whether these are the first for the reason.
  bool count(const char* reason, std::uint64_t amount);

  const Mirror* mirror_;
  const Logger* log_;
  std::map<std::string, std::uint64_t> counts_;
};

}  // namespace shardless::gateway
