#pragma once

#include "inspector/monitoring/fault_history.hpp"
#include "inspector/monitoring/tick_log.hpp"
#include "inspector/request_queue.hpp"

namespace shardless::inspector {

/// What the inspector keeps of a world for as long as the process lives, through all changes of a cluster.
struct InspectorState {
  RequestQueue request_queue;
  TickLog ticks;
  FaultHistory faults;
  bool paused = false;
  /// Ticks to run although it is paused.
  std::uint64_t steps_left = 0;
};

}  // namespace shardless::inspector
