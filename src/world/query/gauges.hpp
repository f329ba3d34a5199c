#pragma once

#include "world/tick/timings.hpp"

namespace shardless {

class World;

/// One worker between two ticks.
struct WorkerGauge {
  std::string label{};
  std::size_t memory_bytes = 0;
  std::size_t entities = 0;
  std::size_t cells = 0;
  std::size_t ghosts = 0;
  std::size_t batch_bytes = 0;
  double seconds = 0;
  std::size_t timers = 0;
  std::size_t timeouts = 0;
  std::size_t calls = 0;
  /// By the number of the layer. The first worker of a process has all of its timings of the other layers.
  std::vector<Timings> timings{};

  static void describe(auto& field) {
    field("label", &WorkerGauge::label);
    field("memory_bytes", &WorkerGauge::memory_bytes);
    field("entities", &WorkerGauge::entities);
    field("cells", &WorkerGauge::cells);
    field("ghosts", &WorkerGauge::ghosts);
    field("batch_bytes", &WorkerGauge::batch_bytes);
    field("seconds", &WorkerGauge::seconds);
    field("timers", &WorkerGauge::timers);
    field("timeouts", &WorkerGauge::timeouts);
    field("calls", &WorkerGauge::calls);
    field("timings", &WorkerGauge::timings);
  }
};

/// By worker. It waits for no layer.
std::vector<WorkerGauge> read_gauges(const World& world);

/// Of all workers together.
Timings timings_of(std::span<const WorkerGauge> workers, const Plan& layer);

}  // namespace shardless
