#pragma once

#include "base/queue_gauge.hpp"
#include "inspector/inspector_state.hpp"
#include "persistence/services/service_gauge.hpp"

#include <shardless/gateway/statistics.hpp>

namespace shardless::inspector {

// In Prometheus's text format. No two share a name, so they can be joined.

std::string process_metrics(bool is_world_up);
std::string world_metrics(const World& world, const InspectorState& inspector_state,
                          std::uint64_t durable_tick);
std::string service_metrics(std::span<const ServiceGauge> services);
std::string gateway_metrics(const GatewayStatistics& counts, std::span<const QueueGauge> queues);

}  // namespace shardless::inspector
