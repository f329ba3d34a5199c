#pragma once

#include "gateway/sessions/session_table.hpp"

namespace shardless::gateway {

/// Counts and logs what a gateway leaves out of what its clients are sent.
class OmissionLog {
 public:
  OmissionLog(const EntityCache& entity_cache, const Logger& log)
      : entity_cache_(&entity_cache), log_(&log) {}

  void note_interest(EntityId avatar, std::string_view problem);
  /// Both are for the end of a beat, before the entity cache settles.
  void note_entity_cache();
  void note(SendScratch& bench);

  /// As `GatewayStatistics::not_sent`.
  const std::map<std::string, std::uint64_t>& counts() const { return counts_; }

 private:
  /// Returns whether these are the first for the reason.
  bool count(const char* reason, std::uint64_t amount);

  const EntityCache* entity_cache_;
  const Logger* log_;
  std::map<std::string, std::uint64_t> counts_;
};

}  // namespace shardless::gateway
