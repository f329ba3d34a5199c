#pragma once

#include "core/queue_gauge.hpp"
#include "inspect/office.hpp"
#include "storage/service_gauge.hpp"

#include <shardless/gateway/statistics.hpp>

namespace shardless::inspect {

// In Prometheus's text format. No two share a name, so they can be joined.

std::string process_metrics(bool is_world_up);
std::string world_metrics(const World& world, const Office& office, std::uint64_t durable_tick);
std::string service_metrics(std::span<const ServiceGauge> services);
std::string gateway_metrics(const GatewayStatistics& counts, std::span<const QueueGauge> queues);

}  // namespace shardless::inspect
