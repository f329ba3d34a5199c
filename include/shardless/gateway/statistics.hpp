#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace shardless {

/// Counts since a gateway started, but for `clients`, `entities` and `slowdown`.
struct GatewayStatistics {
  std::size_t clients = 0;
  /// Those in the regions that its clients look at.
  std::size_t entities = 0;
  std::uint64_t connections = 0;
  /// One entity's state, sent to one client.
  std::uint64_t updates = 0;
  /// All payloads to clients, with their headers.
  std::uint64_t bytes_sent = 0;
  std::uint64_t messages_taken = 0;
  /// Unreliable ones that came too fast, or while the world stood still.
  std::uint64_t messages_dropped = 0;
  /// Connections that were ended for breaking a rule or a limit.
  std::uint64_t violations = 0;
  /// How often the world came back with another past.
  std::uint64_t resets = 0;
  /// By the reason, if there were any.
  std::map<std::string, std::uint64_t> packets_dropped{};
  /// What was left out of what clients are sent, by the reason: `bad_interest`, `entity_too_large`,
  /// `view_full` or `unreliable_message`.
  std::map<std::string, std::uint64_t> not_sent{};
  std::uint64_t packets_sent = 0;
  /// Those with state or messages that no client acknowledged, wherever they were lost.
  std::uint64_t packets_lost = 0;
  /// How many steps it has lowered its rates by, because it cannot keep up. 0 is the full rates.
  std::uint64_t slowdown = 0;
  /// Ticks that were sent at lowered rates.
  std::uint64_t ticks_slowed = 0;
  /// Ticks that were sent together with a later one, because the gateway had fallen behind.
  std::uint64_t ticks_merged = 0;
};

}  // namespace shardless
