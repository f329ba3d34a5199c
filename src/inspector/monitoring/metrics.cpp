#include "inspector/monitoring/metrics.hpp"

#include "base/process/this_process.hpp"
#include "base/system/cpu_time.hpp"
#include "gateway/statistics_fields.hpp"
#include "inspector/api/responses.hpp"

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

namespace shardless::inspector {
namespace {

using prometheus::MetricType;
using Labels = std::vector<prometheus::ClientMetric::Label>;

class Metrics {
 public:
  /// The prefix goes before all names, and a name that ends in `_total` is a counter's.
  explicit Metrics(std::string prefix) : prefix_(std::move(prefix)) {}

  void add(const std::string& name, const char* help, auto value, Labels labels = {}) {
    const MetricType type = name.ends_with("_total") ? MetricType::Counter : MetricType::Gauge;
    prometheus::ClientMetric& sample = add_sample(name, help, type);
    sample.label = std::move(labels);
    sample.counter.value = sample.gauge.value = static_cast<double>(value);
  }

  prometheus::ClientMetric& add_sample(const std::string& name, const char* help, MetricType type) {
    auto family = std::ranges::find(families_, prefix_ + name, &prometheus::MetricFamily::name);
    if (family == families_.end()) family = families_.insert(family, {prefix_ + name, help, type, {}});
    return family->metric.emplace_back();
  }

  void add_queues(std::span<const QueueGauge> queues) {
    for (const QueueGauge& queue : queues) {
      add("queue_size", "What waits in a queue.", queue.size, {{"queue", queue.name}});
      if (queue.limit) add("queue_limit", "What a queue can hold.", *queue.limit, {{"queue", queue.name}});
    }
  }

  std::string text() const { return prometheus::TextSerializer{}.Serialize(families_); }

 private:
  std::string prefix_;
  std::vector<prometheus::MetricFamily> families_;
};

void add_tick_metrics(Metrics& metrics, const TickLog& log) {
  auto& histogram =
      metrics.add_sample("tick_duration_seconds", "The time that ticks take.", MetricType::Histogram)
          .histogram;
  histogram = {log.ticks, log.total_seconds, {}};
  for (std::size_t bucket = 0; bucket < log.buckets.size(); ++bucket)
    histogram.bucket.push_back({log.buckets[bucket], TickLog::bucket_limits[bucket]});
  metrics.add("tick_overruns_total", "Ticks that took longer than their period.", log.overruns);
  metrics.add("splits_total", "Cells that have split.", log.totals.splits);
  metrics.add("merges_total", "Merges of cells.", log.totals.merges);
  metrics.add("handovers_total", "Entities that have changed cell.", log.totals.handovers);
  metrics.add("ghosts_sent_total", "Ghosts sent to other cells.", log.totals.ghosts_sent);
  metrics.add("deliveries_total", "Messages put into an inbox.", log.totals.deliveries);
  metrics.add("batch_bytes_total", "Bytes sent between workers.", log.totals.batch_bytes);
}

void add_worker_metrics(Metrics& metrics, std::span<const WorkerGauge> workers) {
  for (std::size_t index = 0; index < workers.size(); ++index) {
    const WorkerGauge& worker = workers[index];
    const Labels labels{{"worker", std::to_string(index)}};
    metrics.add("worker_entities", "Entities that a worker owns.", worker.entities, labels);
    metrics.add("worker_cells", "Cells that a worker runs.", worker.cells, labels);
    metrics.add("worker_ghosts", "Ghosts in a worker's cells.", worker.ghosts, labels);
    metrics.add("worker_busy_seconds", "What a worker's cells took in the last tick.", worker.seconds,
                labels);
    metrics.add("worker_memory_bytes", "Resident memory of a worker's process.", worker.memory_bytes, labels);
  }
}

void add_fault_metrics(Metrics& metrics, const World& world, const FaultHistory& faults) {
  // A counter that first shows at 1 has no rise for an alert to see.
  std::map<std::string, std::uint64_t> counts{{"", 0}};
  for (const ListedSystem& listed : list_systems(world)) counts[printable(listed.system->name)] = 0;
  for (const auto& [name, system] : faults.systems()) counts[printable(name)] += system.count;
  for (const auto& [name, count] : counts)
    metrics.add("faults_total", "Faults that cost an entity its tick, or a message.", count,
                {{"system", name}});
  for (const auto& [type, count] : faults.dropped())
    metrics.add("messages_dropped_total", "Messages and events that were dropped for want of a reader.",
                count, {{"type", printable(type)}});
}

}  // namespace

std::string process_metrics(bool is_world_up) {
  Metrics metrics{""};
  metrics.add("shardless_world_up", "Whether the world has answered this scrape.", is_world_up);
  metrics.add("process_resident_memory_bytes", "Resident memory of this process.", resident_bytes());
  metrics.add("process_cpu_seconds_total", "CPU time of this process.",
              cpu_seconds(CLOCK_PROCESS_CPUTIME_ID));
  return metrics.text();
}

std::string world_metrics(const World& world, const InspectorState& inspector_state,
                          std::uint64_t durable_tick) {
  const std::vector<WorkerGauge> workers = read_gauges(world);
  Metrics metrics{"shardless_"};
  metrics.add("tick", "The last tick that has run.", world.tick());
  metrics.add("durable_tick", "The last tick that a crash cannot take back.", durable_tick);
  metrics.add("paused", "Whether the inspector holds the world.", inspector_state.paused);
  metrics.add("entities", "Entities in the world.", world.size());
  metrics.add("cells", "Cells of the base layer.", world.statistics().cells);
  metrics.add("workers", "Workers that run the world.", workers.size());
  metrics.add("inspector_seconds_total", "Time that the world has spent on answers.",
              inspector_state.request_queue.seconds_spent());
  add_tick_metrics(metrics, inspector_state.ticks);
  add_worker_metrics(metrics, workers);
  add_fault_metrics(metrics, world, inspector_state.faults);
  for (const SystemTime& time : system_times(world, workers)) {
    metrics.add("system_seconds_total", "Time in a system, over all cells.", time.total_seconds,
                {{"layer", printable(time.layer->layer.name)}, {"system", printable(time.system->name)}});
  }
  metrics.add_queues(queues_of(world, workers, durable_tick));
  return metrics.text();
}

std::string service_metrics(std::span<const ServiceGauge> services) {
  Metrics metrics{"shardless_service_"};
  for (const ServiceGauge& service : services) {
    const Labels labels{{"service", printable(service.name)}};
    metrics.add("calls_open", "Calls that a service has yet to finish.", service.open, labels);
    metrics.add("calls_failing", "Open calls whose last attempt has failed.", service.failing, labels);
    metrics.add("failures_total", "Attempts that have failed.", service.failures, labels);
    metrics.add("calls_given_up_total", "Calls that a service has given up.", service.given_up, labels);
    metrics.add("calls_refused_total", "Calls that came back, since too many were open.", service.refused,
                labels);
    metrics.add("call_seconds", "How long the call under way has taken so far.", service.call_seconds,
                labels);
  }
  return metrics.text();
}

std::string gateway_metrics(const GatewayStatistics& counts, std::span<const QueueGauge> queues) {
  Metrics metrics{"shardless_gateway_"};
  gateway::each_field(counts, [&]<class Value>(const gateway::StatisticsField& field, const Value& value) {
    if constexpr (std::same_as<Value, gateway::CountsByReason>) {
      for (const auto& [reason, count] : value)
        metrics.add(field.metric, field.help, count, {{"reason", reason}});
    } else {
      metrics.add(field.metric, field.help, value);
    }
  });
  metrics.add_queues(queues);
  return metrics.text();
}

}  // namespace shardless::inspector
