#pragma once

#include "base/queue_gauge.hpp"
#include "inspector/api/json_object.hpp"
#include "inspector/api/parameters.hpp"
#include "persistence/services/service_gauge.hpp"
#include "world/query/gauges.hpp"
#include "world/query/world_query.hpp"

#include <shardless/world/world.hpp>

namespace shardless::inspector {

// The bodies of docs/reference/inspector-api.md that only read a world.

std::string game_response(const std::string& name, const Game& game, const World& world);
std::string workers_response(const World& world);
std::string systems_response(const World& world);
std::string queues_response(const World& world, const std::vector<QueueGauge>& queues);
std::string services_response(const World& world, std::span<const ServiceGauge> services);
std::string map_response(const World& world, const ApiRequest& request);
/// For the paths that a saved world answers too, and a 404 for any other.
std::string state_response(const World& world, const ApiRequest& request);

/// An edit as the API lists it.
struct ListedEdit {
  EntityId entity;
  std::string component;
  std::string field;
  JsonText value;
  /// At whose end it applies.
  std::uint64_t tick;

  JsonObject members() const;
};

/// The input that `POST entities/ID` asks for.
Bytes requested_edit(const World& world, const ApiRequest& request);
/// Takes such an input, which the world has accepted.
ListedEdit listed_edit(const World& world, const WorldInput& input);

struct ListedSystem {
  const Plan* layer;
  const SystemPlan* system;
};
/// Those of all layers, each layer's in the order of registration, and then the background worker's.
std::vector<ListedSystem> list_systems(const World& world);

struct SystemTime : ListedSystem {
  double last_seconds;
  double total_seconds;
};
/// In the same order.
std::vector<SystemTime> system_times(const World& world, std::span<const WorkerGauge> workers);

std::vector<QueueGauge> queues_of(const World& world, std::span<const WorkerGauge> workers,
                                  std::uint64_t durable_tick);

JsonObject cell_json(const CellGauge& cell);
/// Throws `InputError`.
TypeIndex component_named(const World& world, const std::string& name);

}  // namespace shardless::inspector
