#include "inspector/api/responses.hpp"

namespace shardless::inspector {
namespace {

std::size_t sum_of(std::span<const WorkerGauge> workers, std::size_t WorkerGauge::* count) {
  std::size_t sum = 0;
  for (const WorkerGauge& worker : workers) sum += worker.*count;
  return sum;
}

}  // namespace

std::string workers_response(const World& world) {
  const auto worker_json = [](const WorkerGauge& worker) {
    return JsonObject{}
        .add("label", worker.label)
        .add("entities", worker.entities)
        .add("cells", worker.cells)
        .add("ghosts", worker.ghosts)
        .add("busy_ms", worker.seconds * 1000)
        .add("batch_bytes", worker.batch_bytes)
        .add("memory_mb", static_cast<double>(worker.memory_bytes) / (1U << 20U));
  };
  return JsonObject{}
      .add("tick", world.tick())
      .add("workers", json_array(read_gauges(world), worker_json))
      .json();
}

std::vector<SystemTime> system_times(const World& world, std::span<const WorkerGauge> workers) {
  std::map<const Plan*, Timings> by_layer;
  std::vector<SystemTime> times;
  for (const ListedSystem& listed : list_systems(world)) {
    if (!by_layer.contains(listed.layer)) by_layer.emplace(listed.layer, timings_of(workers, *listed.layer));
    const Timings& timings = by_layer.at(listed.layer);
    times.push_back({listed, timings.last[listed.system->index], timings.total[listed.system->index]});
  }
  return times;
}

std::string systems_response(const World& world) {
  const auto time_json = [](const SystemTime& time) {
    return JsonObject{}.add("last_ms", time.last_seconds * 1000).add("total_seconds", time.total_seconds);
  };
  return JsonObject{}
      .add("tick", world.tick())
      .add("systems", json_array(system_times(world, read_gauges(world)), time_json))
      .json();
}

std::vector<QueueGauge> queues_of(const World& world, std::span<const WorkerGauge> workers,
                                  std::uint64_t durable_tick) {
  const Plan& plan = plan_of(world);
  std::size_t max_calls = 0;
  for (const auto& service : plan.services) max_calls += service.options.max_open_calls;
  return {{"inputs", queued_input_count(world), max_queued_inputs},
          {"messages_in_flight", world.statistics().messages},
          {"delayed_messages", sum_of(workers, &WorkerGauge::timers), plan.messaging.max_timers},
          {"request_timeouts", sum_of(workers, &WorkerGauge::timeouts), plan.messaging.max_timers},
          {"service_calls", sum_of(workers, &WorkerGauge::calls), max_calls},
          {"unwritten_ticks", world.tick() - std::min(durable_tick, world.tick())}};
}

std::string services_response(const World& world, std::span<const ServiceGauge> services) {
  const auto service_json = [](const ServiceGauge& service) {
    return JsonObject{}
        .add("name", service.name)
        .add("open", service.open)
        .add("failing", service.failing)
        .add("failures", service.failures)
        .add("given_up", service.given_up)
        .add("refused", service.refused)
        .add("call_seconds", service.call_seconds);
  };
  return JsonObject{}.add("tick", world.tick()).add("services", json_array(services, service_json)).json();
}

std::string queues_response(const World& world, const std::vector<QueueGauge>& queues) {
  return JsonObject{}.add("tick", world.tick()).add("queues", queues).json();
}

}  // namespace shardless::inspector
