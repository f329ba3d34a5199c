#pragma once

#include <shardless/gateway/statistics.hpp>

namespace shardless::gateway {

/// How one field of `GatewayStatistics` is shown.
struct StatisticsField {
  /// In JSON.
  const char* key;
  /// For Prometheus, after the prefix.
  const char* metric;
  const char* help;
  bool is_in_run_report = true;
};

using CountsByReason = decltype(GatewayStatistics::not_sent);

/// Calls `visit(field, value)` for each field. A value is a number or `CountsByReason`.
void each_field(const GatewayStatistics& counts, const auto& visit) {
  using Field = StatisticsField;
  visit(Field{"clients", "clients", "Clients that are connected."}, counts.clients);
  visit(Field{.key = "entities",
              .metric = "entities",
              .help = "Entities in the regions that clients look at.",
              .is_in_run_report = false},
        counts.entities);
  visit(Field{"connections", "connections_total", "Connections that were made."}, counts.connections);
  visit(Field{"updates", "updates_total", "States of one entity sent to one client."}, counts.updates);
  visit(Field{"bytes_sent", "sent_bytes_total", "Bytes of all payloads to clients."}, counts.bytes_sent);
  visit(Field{"messages_taken", "messages_taken_total", "Messages taken from clients."},
        counts.messages_taken);
  visit(Field{"messages_dropped", "messages_dropped_total",
              "Unreliable messages from clients that were dropped."},
        counts.messages_dropped);
  visit(Field{"violations", "violations_total", "Connections ended for breaking a rule."}, counts.violations);
  visit(Field{.key = "resets",
              .metric = "resets_total",
              .help = "Times that the world came back with another past.",
              .is_in_run_report = false},
        counts.resets);
  visit(
      Field{"packets_dropped", "packets_dropped_total", "Packets that were refused, or that found no room."},
      counts.packets_dropped);
  visit(Field{"not_sent", "not_sent_total", "What was left out of what clients are sent."}, counts.not_sent);
  visit(Field{"packets_sent", "packets_sent_total", "Packets sent to clients."}, counts.packets_sent);
  visit(Field{"packets_lost", "packets_lost_total",
              "Packets with state or messages that no client acknowledged."},
        counts.packets_lost);
  visit(Field{"slowdown", "slowdown", "Steps by which rates are lowered, because of overload."},
        counts.slowdown);
  visit(Field{"ticks_slowed", "ticks_slowed_total", "Ticks sent at lowered rates."}, counts.ticks_slowed);
  visit(Field{"ticks_merged", "ticks_merged_total", "Ticks sent together with a later one."},
        counts.ticks_merged);
}

}  // namespace shardless::gateway
