#pragma once

#include "gateway/sessions/session_table.hpp"

namespace shardless::gateway {

/// Counts and logs what a gateway leaves out of what its clients are sent.
class OmissionLog {
 public:
  OmissionLog(const EntityCache& entities, const Logger& log) : entities_(&entities), log_(&log) {}

  void note_interest(EntityId avatar, std::string_view problem);
  /// Both are for the end of a round, before `EntityCache::end_frame`.
  void note_oversized();
  void note(SendScratch& scratch);

  /// As `GatewayStatistics::not_sent`.
  const std::map<std::string, std::uint64_t>& counts() const { return counts_; }

 private:
  /// Returns whether these are the first for the reason.
  bool count(const char* reason, std::uint64_t amount);

  const EntityCache* entities_;
  const Logger* log_;
  std::map<std::string, std::uint64_t> counts_;
};

}  // namespace shardless::gateway
